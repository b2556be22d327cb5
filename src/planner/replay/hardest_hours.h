#pragma once

#include <vector>

#include "world/world.h"

namespace edgewise {

// The hours of a fast replay that are worth replaying request by request: first those in which
// tenants spent most of their error budgets, and then the busiest, up to about `most_requests`.
std::vector<ExactSpan> hardest_hours(const Site& site, const Recording& recording,
                                     const Window& window, double most_requests);

}  // namespace edgewise
