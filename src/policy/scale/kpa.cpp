// `kpa`: after Knative's autoscaler. Pods follow the mean request rate of a stable window. When the
// latest sample alone asks for `panic_ratio` times the ready pods, they follow that instead, and
// none is taken away until a whole window has passed without another such sample.
#include <algorithm>
#include <numeric>

#include "policy/scale/rate_scaler.h"

namespace edgewise {
namespace {

class Kpa : public RateScaler {
 public:
  Kpa(const Tenant& tenant, const Json& settings, const Json& state)
      : RateScaler(tenant, settings, state),
        pod_rate_(number_at(settings, "rate_per_pod", 1e-9, never)),
        window_s_(number_at(settings, "window_s", 0, hour_s)),
        panic_ratio_(number_at(settings, "panic_ratio", 1, never)) {
    if (const Json& own = part_of(state, "own"); !own.is_null()) {
      rates_ = numbers_at(own, "rates");
      panic_until_ = number_at(own, "panic_until", -never, never);
      panic_pods_ = number_at(own, "panic_pods", 0, never);
    }
  }

  std::optional<Seconds> window_s() const override {
    return std::max(window_s_, *RateScaler::window_s());
  }

 private:
  Wish wish(const TenantSample& sample, const TenantObservation& observation) override {
    rates_.push_back(sample.arrivals / sample.length_s);
    if (rates_.size() > 1 && static_cast<double>(rates_.size()) * sample.length_s > window_s_) {
      rates_.erase(rates_.begin());
    }
    const double stable_pods = std::accumulate(rates_.begin(), rates_.end(), 0.0) /
                               static_cast<double>(rates_.size()) / pod_rate_;
    const double latest_pods = rates_.back() / pod_rate_;
    if (latest_pods * caution() >= panic_ratio_ * std::max(1, observation.ready)) {
      panic_until_ = sample.end + std::max(window_s_, sample.length_s);
    }
    if (sample.end >= panic_until_) {
      panic_pods_ = 0;
      return {stable_pods, "the rate of the stable window"};
    }
    panic_pods_ = std::max({panic_pods_, latest_pods, stable_pods});
    return {panic_pods_, "the rate rose sharply"};
  }

  Json own_state() const override {
    return {{"rates", rates_}, {"panic_until", panic_until_}, {"panic_pods", panic_pods_}};
  }

  double pod_rate_;
  Seconds window_s_;
  double panic_ratio_;
  std::vector<double> rates_;
  Seconds panic_until_ = 0;
  double panic_pods_ = 0;
};

Json fit_kpa(const TenantPast& past, const ScalingGoal& goal) {
  enum Parameter : std::uint8_t { window, panic, hold };
  static constexpr std::array windows_s{15, 30, 60, 120, 300, 600};
  static constexpr std::array panic_ratios{1.2, 1.5, 2.0};
  const ScalerTuning tuning(past, goal);
  const std::vector<double> pod_rates = pod_rates_to_try(past, tuning.highest_safe_load());
  const Json common = rate_scaler_settings(past, tuning);
  const auto settings = [&](const ParameterSearch::Setting& setting) {
    Json json = common;
    json["rate_per_pod"] = pod_rates[setting.safety];
    json["window_s"] = windows_s[setting.parameters[window]];
    json["panic_ratio"] = panic_ratios[setting.parameters[panic]];
    json["hold_s"] = holds_to_try_s[setting.parameters[hold]];
    return json;
  };
  return tuning.fit({.method = "kpa",
                     .value_counts = {windows_s.size(), panic_ratios.size(), holds_to_try_s.size()},
                     .safety_levels = static_cast<int>(pod_rates.size()),
                     .starting_points = {{2, 1, 1}, {2, 1, 5}},
                     .settings = settings});
}

}  // namespace

ScalingMethod kpa_scaling() {
  return rate_scaling("kpa", "pods follow the request rate, as in Knative", fit_kpa,
                      start_new<Kpa>);
}

}  // namespace edgewise
