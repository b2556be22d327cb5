#include "policy/scale/rate_scaler.h"

#include <algorithm>
#include <cmath>

#include "model/scheduling/capacity.h"

namespace edgewise {

RateScaler::RateScaler(const Tenant& tenant, const Json& settings, const Json& state)
    : fewest_(tenant.fewest_replicas()),
      most_(tenant.max_replicas),
      minimum_(integer_at(settings, "min_replicas", 1, most_replicas)),
      first_replicas_(integer_at(settings, "first_replicas", 1, most_replicas)),
      budget_(tenant.slo, value_at(settings, "feedback"), part_of(state, "feedback")),
      held_(number_at(settings, "hold_s", 0, day_s), part_of(state, "held")),
      seen_until_(state.is_null() ? 0 : number_at(state, "seen_until", -never, never)) {}

Advice RateScaler::step(const TenantObservation& observation, Seconds now) {
  const TenantSample* sample = observation.sample;
  if (sample == nullptr || sample->end <= seen_until_) {
    const int replicas = observation.replicas > 0 ? observation.replicas : first_replicas_;
    return {Replicas{std::clamp(replicas, fewest_, most_)}, "no new sample"};
  }
  seen_until_ = sample->end;
  budget_.spend(*sample);

  auto [pods, reason] = wish(*sample, observation);
  constexpr double rounding = 1e-9;
  pods = std::ceil(pods * caution() - rounding);
  if (const double minimum = std::round(minimum_ * caution()); pods < minimum) {
    pods = minimum;
    reason = "the minimum";
  }
  const auto count = static_cast<int>(std::clamp<double>(pods, fewest_, most_));
  held_.add(count, now);
  return {Replicas{held_.value()},
          held_.value() > count ? "more were needed within the hold" : reason};
}

Json RateScaler::state() const {
  return {{"feedback", budget_.state()},
          {"held", held_.state()},
          {"seen_until", seen_until_},
          {"own", own_state()}};
}

Json rate_scaler_settings(const TenantPast& past, const ScalerTuning& tuning) {
  return {{"min_replicas", 1},
          {"first_replicas", tuning.static_size()},
          {"hold_s", 0},
          {"feedback", ErrorBudget::fit(past.site(), past.history(), 0)}};
}

std::vector<double> pod_rates_to_try(const TenantPast& past, double highest_load) {
  constexpr int count = 60;
  constexpr double step = 0.96;
  std::vector<double> rates{highest_load * saturated_rate(past.site(), past.tenant())};
  while (rates.size() < count) {
    rates.push_back(rates.back() * step);
  }
  return rates;
}

Json rate_scaler_with_caution(const Tenant& tenant, Json settings, const Caution& caution) {
  settings["min_replicas"] = caution.raised_minimum(settings["min_replicas"], tenant);
  if (settings.contains("rate_per_pod")) {
    settings["rate_per_pod"] = settings["rate_per_pod"].get<double>() / caution.at_a_load;
  }
  return settings;
}

ScalingMethod rate_scaling(std::string_view name, std::string_view meaning,
                           decltype(ScalingMethod::fit) fit, decltype(ScalingMethod::start) start) {
  return {.name = name,
          .meaning = meaning,
          .fit = fit,
          .start = start,
          .with_request = same_with_any_request,
          .with_caution = rate_scaler_with_caution,
          .feedback = Feedback::by_scaler};
}

}  // namespace edgewise
