#include "planner/evaluate/growth.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "planner/replay/replay.h"
#include "planner/replay/score.h"
#include "policy/tuning/bisection.h"

namespace edgewise {
namespace {

// Whether the tenant has missed more by `minute` than the whole window could make up for.
bool is_sure_to_miss(const Slo& slo, const Demand& demand, const std::vector<TenantMinute>& minutes,
                     const Recording& so_far, const Window& window, std::size_t minute) {
  constexpr double lucky_deviations = 6;
  const RequestCounts counts = requests_in(minutes, so_far.minute_at(window.start), minute);
  const double to_come = demand.requests_between(so_far.start_of(minute), window.end);
  const double most = counts.offered + to_come + lucky_deviations * (std::sqrt(to_come) + 1);
  return !slo.window_s &&
         (counts.late + counts.lost > (1 - slo.within) * most || counts.lost > slo.loss * most);
}

// The replay stops as soon as there is one.
std::vector<std::size_t> first_to_miss(const Scenario& scenario, const Policy& policy, double rise,
                                       const WorldOptions& options) {
  const Site& site = scenario.site;
  const Window& window = scenario.held_out;
  History grown = scenario.history;
  for (Demand& demand : grown.demand) {
    demand = demand.times(1 + rise);
  }
  std::vector<std::size_t> tenants;
  const auto has_lost = [&](const Recording& so_far, std::size_t minute) {
    for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
      if (is_sure_to_miss(site.tenants[tenant].slo, grown.demand[tenant], so_far.tenants[tenant],
                          so_far, window, minute)) {
        tenants.push_back(tenant);
      }
    }
    return !tenants.empty();
  };
  if (const auto recording = replay_unless_lost(site, grown, window, policy, options, has_lost)) {
    const Score score = score_of(site, *recording, window);
    for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
      if (!score.tenants[tenant].slo_met) {
        tenants.push_back(tenant);
      }
    }
  }
  return tenants;
}

}  // namespace

// The fast world finds where to look, and the exact one decides.
Growth growth_survived(const Scenario& scenario, const Policy& policy,
                       std::span<const SteadyLoad> steady, std::uint64_t seed) {
  static constexpr std::array rises{0.1, 0.25, 0.5};
  std::map<int, std::vector<std::size_t>> missing;
  int first_missed = 1;
  for (const WorldOptions& options :
       {WorldOptions{.seed = seed, .fluid = steady}, WorldOptions{.seed = seed}}) {
    first_missed = first_passing(rises.size(), first_missed, [&](int index) {
      return !(missing[index] = first_to_miss(scenario, policy, rises[index], options)).empty();
    });
  }
  Growth growth{.survived = first_missed > 0 ? rises[first_missed - 1] : 0};
  if (first_missed < std::ssize(rises)) {
    growth.missed_at = rises[first_missed];
    growth.first_to_miss = missing[first_missed];
  }
  return growth;
}

}  // namespace edgewise
