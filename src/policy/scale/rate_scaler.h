#pragma once

#include <array>
#include <vector>

#include "policy/error_budget.h"
#include "policy/recent_peak.h"
#include "policy/tuning/scaler_tuning.h"

namespace edgewise {

// What the methods that set replicas from the request rate have in common: a minimum, a hold before
// scaling down, feedback on the error budget, and no change without a sample.
class RateScaler : public Scaler {
 public:
  Advice step(const TenantObservation& observation, Seconds now) final;
  Json state() const final;
  std::optional<Seconds> window_s() const override { return held_.span_s(); }

 protected:
  struct Wish {
    double pods = 0;
    std::string_view reason;
  };

  RateScaler(const Tenant& tenant, const Json& settings, const Json& state);

  // Called once for each sample. The wish is then multiplied by `caution()`.
  virtual Wish wish(const TenantSample& sample, const TenantObservation& observation) = 0;
  virtual Json own_state() const = 0;
  double caution() const { return budget_.caution(); }

 private:
  int fewest_;
  int most_;
  int minimum_;
  int first_replicas_;
  ErrorBudget budget_;
  RecentPeak held_;
  Seconds seen_until_;
};

inline constexpr std::array holds_to_try_s{0, 30, 60, 120, 300, 900, 1800, 3600};

// The settings that RateScaler reads, with no hold.
Json rate_scaler_settings(const TenantPast& past, const ScalerTuning& tuning);

// Requests a second for one pod, from `highest_load` down.
std::vector<double> pod_rates_to_try(const TenantPast& past, double highest_load);

// Raises the minimum, and lowers `rate_per_pod` if the settings have one.
Json rate_scaler_with_caution(const Tenant& tenant, Json settings, const Caution& caution);

ScalingMethod rate_scaling(std::string_view name, std::string_view meaning,
                           decltype(ScalingMethod::fit) fit, decltype(ScalingMethod::start) start);

}  // namespace edgewise
