#pragma once

#include "planner/search/risk.h"

namespace edgewise {

// Whether a policy that tuning has reached gives up nothing that its first one had, whatever its
// cost and risk: a tenant's margin, pods that last, a place for each, or room for a rollout.
bool does_no_harm(const Site& site, const Assessment& first, const Assessment& tuned);

// No later step would make up for that, so a policy that fails it is not worth going on from.
bool starts_few_more_pods(const Assessment& first, const Assessment& tuned);

}  // namespace edgewise
