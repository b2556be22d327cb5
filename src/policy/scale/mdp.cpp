// `mdp`: the policy of a Markov model of the tenant's load, estimated from its past. The level is
// the latest request rate or, where that does better, a forecast.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "model/errors.h"
#include "model/scheduling/capacity.h"
#include "policy/forecast/quantile_fit.h"
#include "policy/scale/pod_mdp.h"
#include "policy/scale/rate_forecast.h"
#include "policy/scale/rate_scaler.h"

namespace edgewise {
namespace {

class MdpScaler : public RateScaler {
 public:
  MdpScaler(const Tenant& tenant, const Json& settings, const Json& state)
      : RateScaler(tenant, settings, state),
        edges_(numbers_at(settings, "levels")),
        low_(numbers_at(settings, "low", edges_.size())),
        high_(numbers_at(settings, "high", edges_.size())) {
    if (edges_.empty() || !std::ranges::equal(low_, high_, std::less_equal{})) {
      throw ValueError("levels: write at least one, each with a low of at most its high");
    }
    if (settings.contains("forecast")) {
      forecast_.emplace(settings["forecast"], part_of(state, "own"));
    }
  }

 private:
  Wish wish(const TenantSample& sample, const TenantObservation& observation) override {
    const double load = forecast_ ? forecast_->after(sample) : sample.arrivals / sample.length_s;
    const std::size_t level = level_of(edges_, load);
    const double beyond = edges_.back() > 0 ? std::max(1.0, load / edges_.back()) : 1;
    return {
        std::clamp(observation.replicas / caution(), beyond * low_[level], beyond * high_[level]),
        beyond > 1 ? "the load is above any in the past" : "the band of this load level"};
  }
  Json own_state() const override { return forecast_ ? forecast_->state() : Json(); }

  std::vector<double> edges_;
  std::vector<double> low_;
  std::vector<double> high_;
  std::optional<RateForecast> forecast_;
};

// Every count while there are few, and then in steps that grow.
std::vector<int> counts_to_choose_from(int least, int most) {
  constexpr int steps = 23;
  std::vector<int> counts{least};
  for (int step = 1; step <= steps && counts.back() < most; ++step) {
    const double count = least + (most - least) * std::pow(1.0 * step / steps, 1.5);
    counts.push_back(std::max(counts.back() + 1, static_cast<int>(std::lround(count))));
  }
  return counts;
}

// The share of its second slot for which a pod is ready.
double share_of_second_slot(const Service& service, Seconds slot_s) {
  const Seconds mean_s = (service.startup_min_s + service.startup_max_s) / 2;
  return std::clamp(2 - mean_s / slot_s, 0.0, 1.0);
}

struct LevelModel {
  std::vector<double> edges;
  PodMdp mdp;
  Json forecast;  // null if the level is the latest rate
};

LevelModel estimate_model(const TenantPast& past, const Signal& signal,
                          const std::vector<double>& loads, int most_pods) {
  constexpr int most_levels = 24;
  const Tenant& tenant = past.tenant();
  const auto slot = static_cast<std::size_t>(
      std::max(1.0, std::ceil(tenant.service.startup_max_s / 2 / signal.interval_s)));
  LevelModel model{.edges = level_edges(loads, most_levels)};
  PodMdp& mdp = model.mdp;
  mdp.counts = counts_to_choose_from(tenant.fewest_replicas(), most_pods);
  mdp.starting_share =
      share_of_second_slot(tenant.service, signal.interval_s * static_cast<double>(slot));
  mdp.transitions.assign(model.edges.size(), std::vector<double>(model.edges.size()));
  mdp.misses.assign(model.edges.size(), std::vector<double>(mdp.counts.size()));

  // Misses are counted in what the SLO allows in a mean slot.
  const double pod_rate = saturated_rate(past.site(), tenant);
  const double mean_rate = std::accumulate(signal.actual.begin(), signal.actual.end(), 0.0) /
                           static_cast<double>(signal.actual.size());
  const double allowed = std::max(1e-9, mean_rate * std::max(1 - tenant.slo.within, 1e-6));
  for (std::size_t at = 0; at + slot < loads.size(); ++at) {
    if (std::isnan(loads[at]) || std::isnan(loads[at + slot])) {
      continue;
    }
    const std::size_t level = level_of(model.edges, loads[at]);
    ++mdp.transitions[level][level_of(model.edges, loads[at + slot])];
    const double rate = signal.actual[at + slot];
    for (std::size_t count = 0; count < mdp.counts.size() && rate > 0; ++count) {
      const int pods = mdp.counts[count];
      mdp.misses[level][count] +=
          rate / allowed * past.steady_load().missed_at(rate / (pods * pod_rate), pods);
    }
  }
  for (std::size_t level = 0; level < model.edges.size(); ++level) {
    const double visits = std::max(
        1.0, std::accumulate(mdp.transitions[level].begin(), mdp.transitions[level].end(), 0.0));
    for (std::vector<double>* sums : {&mdp.transitions[level], &mdp.misses[level]}) {
      std::ranges::transform(*sums, sums->begin(), [&](double sum) { return sum / visits; });
    }
  }
  return model;
}

std::vector<LevelModel> estimate_models(const TenantPast& past, const ScalerTuning& tuning) {
  static constexpr std::array quantiles{0.8, 0.97};
  const Tenant& tenant = past.tenant();
  const Signal signal = rate_signal(past.site(), past.history(), 0);
  const double peak_pods = std::ranges::max(signal.actual) / saturated_rate(past.site(), tenant) /
                           tuning.highest_safe_load();
  const auto most_pods = static_cast<int>(std::min<double>(
      std::max<double>(1.2 * peak_pods, tuning.static_size()) + 1, tenant.max_replicas));

  std::vector<LevelModel> models{estimate_model(past, signal, signal.sampled, most_pods)};
  const Horizon horizon = pod_horizon(past.site(), tenant);
  const Json memory = tracker_state_after(signal);
  const auto weights = fit_quantiles(signal, memory, horizon, quantiles);
  for (std::size_t at = 0; at < quantiles.size(); ++at) {
    models.push_back(estimate_model(past, signal,
                                    forecasts_of(signal, memory, horizon, weights[at]), most_pods));
    models.back().forecast = RateForecast::settings(horizon, quantiles[at], weights[at], memory);
  }
  return models;
}

Json fit_mdp_scaler(const TenantPast& past, const ScalingGoal& goal) {
  enum Parameter : std::uint8_t { level, start_cost };
  static constexpr std::array start_costs{0.5, 3.0, 12.0};  // in slots of a pod
  constexpr int safety_levels = 41;
  const ScalerTuning tuning(past, goal);
  const std::vector<LevelModel> models = estimate_models(past, tuning);
  const Json common = rate_scaler_settings(past, tuning);

  // The safety level sets the price of the whole error budget: from a hundredth of the pods that a
  // fixed count needs, to a hundred times as many.
  const auto settings = [&](const ParameterSearch::Setting& setting) {
    const LevelModel& model = models[setting.parameters[level]];
    const PodMdpCosts costs{.miss = tuning.static_size() * std::pow(10, setting.safety / 10.0 - 2),
                            .start = start_costs[setting.parameters[start_cost]]};
    Json json = common;
    json["levels"] = model.edges;
    for (const ReplicaBand& band : solve_pod_mdp(model.mdp, costs)) {
      json["low"].push_back(band.low);
      json["high"].push_back(band.high);
    }
    if (!model.forecast.is_null()) {
      json["forecast"] = model.forecast;
    }
    return json;
  };
  return tuning.fit({.method = "mdp",
                     .value_counts = {static_cast<int>(models.size()), start_costs.size()},
                     .safety_levels = safety_levels,
                     .likely_safety = 10,
                     .starting_points = {{0, 1}, {2, 1}},
                     .tries_minimums = false,
                     .settings = settings});
}

Json mdp_with_caution(const Tenant& tenant, Json settings, const Caution& caution) {
  for (const char* bound : {"low", "high"}) {
    for (Json& pods : settings[bound]) {
      pods = std::lround(pods.get<double>() * caution.at_a_load);
    }
  }
  return rate_scaler_with_caution(tenant, std::move(settings), caution);
}

}  // namespace

ScalingMethod mdp_scaling() {
  ScalingMethod method = rate_scaling("mdp", "the optimal policy of a Markov model of the load",
                                      fit_mdp_scaler, start_new<MdpScaler>);
  method.with_caution = mdp_with_caution;
  return method;
}

}  // namespace edgewise
