#include "planner/evaluate/what_if.h"

#include <algorithm>
#include <array>
#include <functional>
#include <map>

#include "model/scheduling/capacity.h"
#include "planner/replay/replay.h"
#include "planner/search/sizing.h"
#include "policy/tuning/bisection.h"

namespace edgewise {
namespace {

Score held_out_score(const Scenario& scenario, const Policy& policy, const WorldOptions& options) {
  const Window& window = scenario.held_out;
  return score_of(scenario.site, replay(scenario.site, scenario.history, window, policy, options),
                  window);
}

// The fast world finds where to look, and the exact one decides.
std::optional<int> least_that_holds(int least, int most, const Site& site, std::uint64_t seed,
                                    const std::function<bool(int, const WorldOptions&)>& holds) {
  const std::vector<SteadyLoad> steady = steady_loads_of(site, seed);
  int index = 0;
  for (const WorldOptions& options :
       {WorldOptions{.seed = seed, .fluid = steady}, WorldOptions{.seed = seed}}) {
    index =
        first_passing(most - least + 1, index, [&](int at) { return holds(least + at, options); });
  }
  return least + index <= most ? std::optional(least + index) : std::nullopt;
}

}  // namespace

Growth growth_survived(const Scenario& scenario, const Policy& policy, std::uint64_t seed) {
  static constexpr std::array rises{0.1, 0.25, 0.5};
  const std::vector<SteadyLoad> steady = steady_loads_of(scenario.site, seed);
  std::map<int, Score> scores;
  int first_missed = 0;
  for (const WorldOptions& options :
       {WorldOptions{.seed = seed, .fluid = steady}, WorldOptions{.seed = seed}}) {
    first_missed = first_passing(rises.size(), first_missed, [&](int index) {
      Scenario grown = scenario;
      for (Demand& demand : grown.history.demand) {
        demand = demand.times(1 + rises[index]);
      }
      return !(scores[index] = held_out_score(grown, policy, options)).slo_met;
    });
  }
  Growth growth{.survived = first_missed > 0 ? rises[first_missed - 1] : 0};
  if (first_missed < std::ssize(rises)) {
    growth.missed_at = rises[first_missed];
    for (std::size_t tenant = 0; tenant < scenario.site.tenants.size(); ++tenant) {
      if (!scores[first_missed].tenants[tenant].slo_met) {
        growth.first_to_miss.push_back(tenant);
      }
    }
  }
  return growth;
}

std::optional<int> min_servers_needed(const Scenario& scenario, const Policy& policy,
                                      std::uint64_t seed) {
  const Site& site = scenario.site;
  if (policy.power.method == all_on || !can_switch_off(site)) {
    return std::nullopt;
  }
  return least_that_holds(site.min_servers + 1, static_cast<int>(site.servers.size()), site, seed,
                          [&](int powered, const WorldOptions& options) {
                            Scenario changed = scenario;
                            changed.site.min_servers = powered;
                            return held_out_score(changed, policy, options).slo_met;
                          });
}

std::optional<int> servers_lacking(const Scenario& scenario, Policy policy, std::uint64_t seed) {
  const auto count = static_cast<int>(scenario.site.servers.size());
  policy.share = {first_come};
  return least_that_holds(
      1, 3 * count, scenario.site, seed, [&](int more, const WorldOptions& options) {
        return held_out_score(with_server_count(scenario, count + more), policy, options).slo_met;
      });
}

}  // namespace edgewise
