#pragma once

#include "mdp/solving/flow.h"

namespace edgewise::mdp {

// The share of slots that a policy spends in each state, starting from the empty one.
struct Occupancy {
  Spread spread;
  bool converged = false;
};

// How still the probability must stand, and how long to wait for that.
struct Patience {
  double movement = 1e-13;  // in one slot
  double work = 2e11;       // multiply-adds: about a minute
};

// With a discount below 1, slot t counts (1 - discount) discount^t.
Occupancy occupancy_of(const PolicyTable& policy, double discount, const Patience& patience);

}  // namespace edgewise::mdp
