#include "planner/evaluate/what_if.h"

#include <array>
#include <map>

#include "planner/replay/replay.h"
#include "policy/tuning/bisection.h"

namespace edgewise {
namespace {

Score held_out_score(const Scenario& scenario, const Policy& policy, const WorldOptions& options) {
  const Window& window = scenario.held_out;
  return score_of(scenario.site, replay(scenario.site, scenario.history, window, policy, options),
                  window);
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

}  // namespace edgewise
