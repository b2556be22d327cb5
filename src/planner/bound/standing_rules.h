#pragma once

#include <vector>

#include "model/site.h"

namespace edgewise {

// What a site's rules ask for, whatever the demand and the policy.

// The pods that the tenant always has. It is none for one that follows its recorded counts.
int least_pods(const Site& site, const History& history, std::size_t tenant);

// The servers that so many of the tenant's pods must span.
int servers_spanned(const Tenant& tenant, int pods);

// For each minute of the window, by `min_servers` and the calendar. A window of the calendar counts
// once it has been open for `delay_s`.
std::vector<int> min_servers_by_minute(const Site& site, const History& history,
                                       const Window& window, Seconds delay_s);

}  // namespace edgewise
