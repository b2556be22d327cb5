// `forecast`: pods for a quantile of the request rate to come, from recent, hourly, daily and
// weekly features on the site's clock.
#include "policy/forecast/quantile_fit.h"
#include "policy/scale/rate_forecast.h"
#include "policy/scale/rate_scaler.h"

namespace edgewise {
namespace {

class ForecastScaler : public RateScaler {
 public:
  ForecastScaler(const Tenant& tenant, const Json& settings, const Json& state)
      : RateScaler(tenant, settings, state),
        pod_rate_(number_at(settings, "rate_per_pod", 1e-9, never)),
        forecast_(value_at(settings, "forecast"), part_of(state, "own")) {}

 private:
  Wish wish(const TenantSample& sample, const TenantObservation& /*observation*/) override {
    return {forecast_.after(sample) / pod_rate_, "the forecast rate"};
  }
  Json own_state() const override { return forecast_.state(); }

  double pod_rate_;
  RateForecast forecast_;
};

Json fit_forecast_scaler(const TenantPast& past, const ScalingGoal& goal) {
  enum Parameter : std::uint8_t { quantile, hold };
  static constexpr std::array quantiles{0.6, 0.85, 0.95, 0.985, 0.995};
  const Signal signal = rate_signal(past.site(), past.history(), 0);
  const Horizon horizon = pod_horizon(past.site(), past.tenant());
  const Json memory = tracker_state_after(signal);
  const auto weights = fit_quantiles(signal, memory, horizon, quantiles);

  // A high quantile has a margin of its own, so the pods may be counted at a higher load.
  const ScalerTuning tuning(past, goal);
  const double load = std::min(1.5 * tuning.highest_safe_load(), SteadyLoad::highest_load);
  const std::vector<double> pod_rates = pod_rates_to_try(past, load);
  const Json common = rate_scaler_settings(past, tuning);
  const auto settings = [&](const ParameterSearch::Setting& setting) {
    const int at = setting.parameters[quantile];
    Json json = common;
    json["rate_per_pod"] = pod_rates[setting.safety];
    json["hold_s"] = holds_to_try_s[setting.parameters[hold]];
    json["forecast"] = RateForecast::settings(horizon, quantiles[at], weights[at], memory);
    return json;
  };
  return tuning.fit({.method = "forecast",
                     .value_counts = {quantiles.size(), holds_to_try_s.size()},
                     .safety_levels = static_cast<int>(pod_rates.size()),
                     .likely_safety = 8,
                     .starting_points = {{1, 1}, {3, 1}},
                     .settings = settings});
}

}  // namespace

ScalingMethod forecast_scaling() {
  return rate_scaling("forecast", "pods follow a forecast of the request rate", fit_forecast_scaler,
                      start_new<ForecastScaler>);
}

}  // namespace edgewise
