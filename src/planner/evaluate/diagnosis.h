#pragma once

#include <string>

#include "model/site.h"
#include "policy/policy.h"
#include "world/recording.h"

namespace edgewise {

// Why a tenant missed its SLO, and the remedy: what was going on in the minutes that hold most of
// its late and lost requests.
std::string cause_of_miss(const Site& site, const Policy& policy, std::size_t tenant,
                          const Recording& recording, const Window& window);

}  // namespace edgewise
