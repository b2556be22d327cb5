#pragma once

#include <memory>

#include "policy/method.h"
#include "policy/tenant/data_check.h"

namespace edgewise {

// One tenant's scaler, and the rules that make its advice safe. No pod is taken away on doubtful
// data. A count is written as an HPA's minimum, so that the HPA can still add pods. And if another
// tool keeps overwriting the count, edgewise stops setting it.
class TenantControl {
 public:
  // Throws ValueError on a method, settings or state that it does not know.
  TenantControl(const Site& site, std::size_t index, const Choice& scale, const Json& scaler_state,
                const Json& state);

  // Takes in what the plant gave, and leaves it as the site's methods are to see it.
  void observe(TenantObservation& seen, Seconds now, std::vector<Notice>& problems);
  void note_gap() { data_.note_gap(); }
  Advice advise(TenantObservation seen, Seconds now);
  // The order points into this object.
  ScaleOrder order(Advice& advice, const TenantObservation& seen, std::vector<Notice>& problems);

  const DataCheck& data() const { return data_; }

  Json scaler_state() const { return scaler_->state(); }
  Json state() const;

 private:
  Notice problem(std::string_view code, std::string message) const;
  void count_resets(DeploymentObservation& deployment, Seconds now, std::vector<Notice>& problems);
  void smooth_rate(const TenantSample& sample);
  std::optional<ScaleOrder> order_to_stay_away(const Advice& advice, const TenantObservation& seen,
                                               std::vector<Notice>& problems) const;
  void hold_on_doubt(ScaleOrder& order, int replicas) const;

  const Tenant* tenant_;
  std::size_t index_;
  const ScalingMethod* method_;
  std::unique_ptr<Scaler> scaler_;
  double pod_rate_;
  DataCheck data_;
  HpaSpec hpa_;  // that the scaler last asked for, or that stands behind its count
  TenantSample no_requests_;
  std::vector<Seconds> resets_;  // of the last hour
  double smooth_rate_ = 0;
};

}  // namespace edgewise
