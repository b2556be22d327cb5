#pragma once

#include "planner/bound/relaxation.h"

namespace edgewise {

// No schedule that stays within the SLOs' allowances and the boots allowed costs less.
//
// This is the Lagrangian dual. Each allowance gets a price, the cheapest schedule pays for what it
// spends, and the worth of the allowances is taken off. Any prices give a true bound, so the search
// for good ones only decides how tight it is.
double least_schedule_joules(const Relaxation& relaxation);

}  // namespace edgewise
