#pragma once

#include <utility>

#include "policy/policy.h"
#include "world/faults/fault_scenario.h"

namespace edgewise {

// Every fault has ended when its last demand begins, which is low.
std::pair<FaultScenario, Policy> random_scenario(std::uint64_t seed);

// Plans with plain settings, for sites that have no past to be fitted on.
Choice plain_kpa(double rate_a_pod, Seconds hold_s);
Choice plain_per_server(double pods_a_core);
Choice plain_reactive(const Site& site, const std::vector<Choice>& scale, double headroom_servers,
                      Seconds delay_s);

}  // namespace edgewise
