#pragma once

#include <functional>
#include <optional>

#include "policy/policy.h"
#include "world/world.h"

namespace edgewise {

using Watcher = std::function<void(const Observation&, const Decision&, Seconds now)>;

// Runs the policy's controller against the world.
Recording replay(const Site& site, const History& history, const Window& window,
                 const Policy& policy, const WorldOptions& options, const Watcher& watcher = {});

// Is asked about once an hour whether the minutes before `minute` show that the policy has lost.
using Referee = std::function<bool(const Recording& so_far, std::size_t minute)>;

// The same, but it stops and gives nothing once the policy has lost.
std::optional<Recording> replay_unless_lost(const Site& site, const History& history,
                                            const Window& window, const Policy& policy,
                                            const WorldOptions& options, const Referee& has_lost);

// The same for a site of one tenant and a policy of its scaler alone, in the fastest of the worlds.
Recording replay_alone(const Site& site, const History& history, const Window& window,
                       const Policy& policy, const SteadyLoad& steady, std::uint64_t seed);

}  // namespace edgewise
