#pragma once

#include "model/site.h"

namespace edgewise {

// No policy that meets the SLOs can use less over the window, whatever it knows. Each minute needs
// `min_servers`, and enough servers for its work; the rest draw standby. The work that the SLOs
// allow to be dropped is left out where that saves most. So that a lucky replay stays
// above it too, the total work is taken as so many standard `deviations` below its mean.
double lower_bound_kwh(const Site& site, const History& history, const Window& window,
                       double deviations = 4);

}  // namespace edgewise
