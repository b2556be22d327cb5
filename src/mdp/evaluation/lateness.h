#pragma once

#include "mdp/evaluation/occupancy.h"

namespace edgewise::mdp {

struct Lateness {
  double requests = 0;    // a slot; an upper bound unless `converged`
  bool converged = true;  // false if the work ran out before the deadline was reached
};

// The requests of one tenant that are served after waiting longer than its deadline.
//
// Mark all that wait at the start of a stationary slot. A request that waits w slots is served j
// slots after being marked exactly once if w > j, and never otherwise. So the late requests a slot
// are the marked ones served in slot `deadline`. The policy sees the whole queue, so the marked
// count has to be followed together with the state.
Lateness lateness_of(const PolicyTable& policy, const Distribution& stationary, std::size_t tenant,
                     const WorkLimits& limits);

}  // namespace edgewise::mdp
