#pragma once

#include "policy/method.h"

namespace edgewise {

Choice static_choice(int replicas);

struct StaticSize {
  int replicas = 0;
  double budget = 0;  // the one asked for, or a looser one if no count can keep to it
};

// The fewest replicas that keep to `budget`.
StaticSize find_static_size(const TenantPast& past, double budget, Fidelity fidelity, int guess);

}  // namespace edgewise
