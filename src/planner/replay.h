#pragma once

#include <functional>

#include "policy/policy.h"
#include "world/world.h"

namespace edgewise {

using Watcher = std::function<void(const Observation&, const Decision&, Seconds now)>;

// Runs the policy's controller against the world. It decides at the start, and then whenever new
// metrics arrive.
Recording replay(const Site& site, const History& history, const Window& window,
                 const Policy& policy, const WorldOptions& options, const Watcher& watcher = {});

}  // namespace edgewise
