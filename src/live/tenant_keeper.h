#pragma once

#include "formats/plan_file.h"
#include "live/sampler.h"
#include "live/scale_actor.h"
#include "live/status.h"
#include "model/plant.h"

namespace edgewise {

// One tenant between the controller and the cluster. It makes the tenant's observation, and turns
// the controller's advice into a setting that is safe: without fresh data nothing shrinks.
class TenantKeeper {
 public:
  // A sample is needed this many times running before anything shrinks, and is missed this many
  // times before every server is started.
  static constexpr int steps_to_be_sure = 4;

  struct Readings {
    const std::optional<TenantRates>* rates;
    const std::unordered_map<std::string, double>* pod_cores;
    Seconds now;  // in the controller's time
    Seconds local_offset_s;
  };

  // `window_s` is how far back its scaler looks.
  TenantKeeper(const StandalonePlan& plan, std::size_t index, Seconds window_s, const Json& state);

  // `deployment` is null if there is none, and `replicas` leaves out a drain's replacements.
  TenantObservation observe(const ClusterWorkload* deployment, int replicas,
                            const Readings& readings, Journal& journal);
  // Nothing if its original settings are safer than any that the plan could give.
  std::optional<ScaleSetting> want(const Advice& advice, Journal& journal);
  // With its HPA free to add pods, for when nobody is there to add them.
  std::optional<ScaleSetting> parting_wish() const;

  // Whether its pods still request what the site file says, where the plan counts on less.
  bool awaits_its_patch() const;
  bool has_data() const { return steps_without_data_ == 0; }
  bool has_been_blind_for_long() const { return steps_without_data_ >= steps_to_be_sure; }
  bool is_sure() const { return steps_with_data_ >= steps_to_be_sure; }
  const TenantStatus& status() const { return status_; }
  void set_reason(std::string reason) { status_.reason = std::move(reason); }
  Json state() const;

 private:
  const Tenant& tenant() const { return plan_->site.tenants[index_]; }
  Subject subject() const;
  std::string take_sample(const Readings& readings);
  void check_against_plan(Journal& journal) const;
  std::string why_it_is_left_alone() const;
  int most_allowed() const;
  ScaleSetting setting_for(const Order& order, int ceiling) const;
  bool has_seen_a_window() const;

  const StandalonePlan* plan_;
  std::size_t index_;
  Seconds window_s_;
  Order standing_order_;
  bool is_left_alone_;  // by the plan itself

  const ClusterWorkload* deployment_ = nullptr;
  TenantSample sample_;
  std::int64_t steps_with_data_ = 0;  // running
  std::int64_t steps_without_data_ = 0;
  Seconds data_since_ = 0;
  std::optional<ScaleSetting> wanted_;
  TenantStatus status_;
};

}  // namespace edgewise
