#pragma once

#include <optional>
#include <vector>

#include "world/world.h"

namespace edgewise {

// How many of the window's requests are worth following one by one, if that is not all of them.
// Misses crowd into few hours, and the fast world's energy is within a percent.
std::optional<double> requests_to_follow(const Site& site, const History& history,
                                         const Window& window);

// The hours of a fast replay that are worth replaying request by request: first those in which
// tenants spent most of their error budgets, and then the busiest, up to about `most_requests`.
std::vector<ExactSpan> hardest_hours(const Site& site, const Recording& recording,
                                     const Window& window, double most_requests);

}  // namespace edgewise
