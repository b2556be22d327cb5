#pragma once

#include "mdp/solving/flow.h"

namespace edgewise::mdp {

// The share of slots that a policy spends in each state, starting from the empty one.
struct Occupancy {
  Distribution distribution;
  bool converged = false;
};

// When an iteration counts as converged, and when it is given up.
struct WorkLimits {
  double movement = 1e-13;  // converged once less probability than this moves in a slot
  double work = 2e11;       // multiply-adds: about a minute
};

// With a discount below 1, slot t counts (1 - discount) discount^t.
Occupancy occupancy_of(const PolicyTable& policy, double discount, const WorkLimits& limits);

}  // namespace edgewise::mdp
