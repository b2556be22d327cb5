#include "planner/evaluate/growth.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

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
  std::array<std::optional<std::vector<std::size_t>>, rises.size()> missing;
  const auto count = static_cast<int>(rises.size());
  int first_missed = 1;
  for (const WorldOptions& options :
       {WorldOptions{.seed = seed, .fluid = steady}, WorldOptions{.seed = seed}}) {
    const auto is_missed = [&](int index) {
      auto& tenants = missing[index];
      if (!tenants) {
        tenants = first_to_miss(scenario, policy, rises[index], options);
      }
      return !tenants->empty();
    };
    missing = {};
    // If the guess is right it takes the rise on either side of it, so those run at once.
    tbb::parallel_for(std::max(first_missed - 1, 0), std::min(first_missed + 1, count), is_missed);
    first_missed = first_passing(count, first_missed, is_missed);
  }
  Growth growth{.survived = first_missed > 0 ? rises[first_missed - 1] : 0};
  if (first_missed < count) {
    growth.missed_at = rises[first_missed];
    growth.first_to_miss = missing[first_missed].value();
  }
  return growth;
}

}  // namespace edgewise
