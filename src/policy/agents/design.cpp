#include "policy/agents/design.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "model/errors.h"
#include "model/scheduling/capacity.h"
#include "policy/scale/hpa.h"

namespace edgewise {
namespace {

constexpr std::size_t paper_targets = 5;
constexpr std::size_t most_agent_hpas = 64;

HpaSpec steered_hpa(const Tenant& tenant, double target_percent, int min_replicas,
                    int down_window_s) {
  HpaBehavior behavior;
  behavior.down.window_s = down_window_s;
  const double target = std::clamp<double>(std::round(target_percent), 1, highest_target_percent);
  return hpa_from_settings(tenant, hpa_settings(static_cast<int>(target), min_replicas, behavior));
}

// Calls use(time, rate) for each minute of the past that has a value.
template <typename Use>
void for_each_known_minute(const History& history, Use use) {
  const Demand& demand = history.demand.front();
  for (int minute = 0; (minute + 1) * minute_s <= history.length_s; ++minute) {
    const Seconds from = minute * minute_s;
    if (demand.is_known_between(from, from + minute_s)) {
      use(from, demand.requests_between(from, from + minute_s) / minute_s);
    }
  }
}

std::vector<double> usual_rates_of(const History& history) {
  std::vector<std::vector<double>> seen(minutes_a_day);
  for_each_known_minute(history, [&](Seconds from, double rate) {
    seen[minute_of_day(history.start + from + minute_s / 2)].push_back(rate);
  });
  std::vector<double> usual;
  double latest = 0;
  for (std::vector<double>& rates : seen) {
    std::ranges::sort(rates);
    latest = rates.empty() ? latest : rates[rates.size() / 2];
    usual.push_back(latest);
  }
  return usual;
}

void add_paper_hpas(const Tenant& tenant, AgentDesign& design) {
  for (const int target : {10, 30, 50, 70, 90}) {
    design.hpas.push_back(steered_hpa(tenant, target, tenant.min_replicas, 60));
  }
  design.first_hpa = 2;
  const double peak_cores = design.peak_rate * tenant.service.cpu_per_request_s;
  design.peak_pods = std::max(1.0, peak_cores / (to_cores(tenant.pod.nominal_cpu()) / 2));
}

// Eight targets around the load that just keeps the SLO, and then up to eight minimums. With a
// minimum the agent sets the count itself, and the highest target is its safety net.
void add_cost_hpas(const TenantPast& past, AgentDesign& design) {
  const Tenant& tenant = past.tenant();
  const double pod_rate = saturated_rate(past.site(), tenant);
  const double least_pods = std::clamp<double>(design.peak_rate / pod_rate, 1, most_replicas);
  const double safe =
      past.steady_load().highest_load_within(tenant.slo, static_cast<int>(least_pods));
  design.peak_pods = std::clamp<double>(std::ceil(design.peak_rate / (pod_rate * safe)),
                                        tenant.min_replicas, tenant.max_replicas);

  const double saturated_percent =
      100 * pod_rate * tenant.service.cpu_per_request_s / to_cores(tenant.pod.nominal_cpu());
  // An overloaded pod must read clearly above the target, or the HPA's tolerance hides it.
  const double noticed_percent = 0.85 * saturated_percent;
  const double highest = std::min(1.5 * safe * saturated_percent, noticed_percent);
  constexpr int levels = 8;
  constexpr int down_window_s = 60;
  for (int level = 0; level < levels; ++level) {
    design.hpas.push_back(
        steered_hpa(tenant, highest * std::pow(0.87, level), tenant.min_replicas, down_window_s));
  }
  design.first_hpa = levels / 2;

  int previous = tenant.min_replicas;
  for (int level = 1; level <= levels; ++level) {
    const double share = std::pow(static_cast<double>(level) / levels, 1.5);
    const auto minimum = static_cast<int>(std::ceil(design.peak_pods * share));
    if (minimum > previous) {
      design.hpas.push_back(steered_hpa(tenant, highest, minimum, down_window_s));
      previous = minimum;
    }
  }
}

}  // namespace

AgentDesign design_agent(const TenantPast& past, Reward reward) {
  AgentDesign design{
      .reward = reward, .history_start = past.history().start, .peak_rate = 1 / minute_s};
  for_each_known_minute(past.history(), [&](Seconds /*from*/, double rate) {
    design.peak_rate = std::max(design.peak_rate, rate);
  });
  if (reward == Reward::paper) {
    add_paper_hpas(past.tenant(), design);
  } else {
    add_cost_hpas(past, design);
    design.usual_rates = usual_rates_of(past.history());
  }
  return design;
}

Json design_to_json(const AgentDesign& design) {
  Json hpas = Json::array();
  for (const HpaSpec& hpa : design.hpas) {
    hpas.push_back(
        hpa_settings(static_cast<int>(hpa.metrics.front().target), hpa.min_replicas, hpa.behavior));
  }
  return {{"reward", reward_names()[static_cast<int>(design.reward)]},
          {"hpas", hpas},
          {"first_hpa", design.first_hpa},
          {"history_start", design.history_start},
          {"peak_rate", design.peak_rate},
          {"peak_pods", design.peak_pods},
          {"usual_rates", design.usual_rates}};
}

AgentDesign design_from_json(const Tenant& tenant, const Json& settings) {
  AgentDesign design{.reward = static_cast<Reward>(choice_at(settings, "reward", reward_names()))};
  const bool is_paper = design.reward == Reward::paper;
  const Json& hpas = value_at(settings, "hpas");
  const std::size_t fewest = is_paper ? paper_targets : 1;
  const std::size_t most = is_paper ? paper_targets : most_agent_hpas;
  if (!hpas.is_array() || hpas.size() < fewest || hpas.size() > most) {
    throw ValueError(fmt::format("hpas: write a list of {} to {} HPAs", fewest, most));
  }
  for (const Json& hpa : hpas) {
    design.hpas.push_back(hpa_from_settings(tenant, hpa));
  }
  design.first_hpa = integer_at(settings, "first_hpa", 0, static_cast<int>(hpas.size()) - 1);
  design.history_start = number_at(settings, "history_start", -1e12, 1e12);
  design.peak_rate = number_at(settings, "peak_rate", 1e-6, 1e12);
  design.peak_pods = number_at(settings, "peak_pods", 1, 1e18);
  design.usual_rates = numbers_at(settings, "usual_rates", is_paper ? 0 : minutes_a_day, 0, 1e12);
  return design;
}

int minute_of_day(UnixTime time) {
  const double minute = std::floor(time / minute_s);
  return static_cast<int>(minute - minutes_a_day * std::floor(minute / minutes_a_day));
}

}  // namespace edgewise
