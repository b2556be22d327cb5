#include "policy/scale/rate_forecast.h"

#include <nlohmann/json.hpp>

namespace edgewise {

Json RateForecast::settings(const Horizon& horizon, double quantile,
                            const std::vector<double>& weights, const Json& memory) {
  return {{"horizon_s", horizon.to_s},
          {"quantile", quantile},
          {"weights", weights},
          {"memory", memory}};
}

RateForecast::RateForecast(const Json& settings, const Json& state)
    : horizon_{.to_s = number_at(settings, "horizon_s", 0, 7 * day_s)},
      weights_(numbers_at(settings, "weights", FeatureTracker::feature_count)),
      tracker_(value_at(state.is_null() ? settings : state, "memory")),
      last_(state.is_null() ? 0 : number_at(state, "last", 0, never)) {}

double RateForecast::after(const TenantSample& sample) {
  const double rate = sample.arrivals / sample.length_s;
  tracker_.add(sample.end + sample.local_offset_s, sample.length_s, rate);
  const double forecast = weighted_sum(tracker_.features(horizon_), weights_);
  constexpr double surprise = 1.25;
  return rate > surprise * std::exchange(last_, forecast) ? std::max(forecast, rate) : forecast;
}

Json RateForecast::state() const {
  return {{"last", last_}, {"memory", tracker_.state()}};
}

}  // namespace edgewise
