#pragma once

#include <vector>

#include "planner/bound/minute_cost.h"

namespace edgewise {

// A figure for each thing of which the whole window is allowed only so much.
struct Budgets {
  std::vector<ByAllowance> tenants;  // CPU time that is left undone
  double boots = 0;
};

struct PricedSchedule {
  double joules = 0;  // with the price of what it spends
  Budgets spent;
};

// By a dynamic programme over the minutes. It may begin and end in any state.
PricedSchedule cheapest_schedule(const Relaxation& relaxation, const Budgets& prices);

}  // namespace edgewise
