#pragma once

#include <functional>

#include "planner/search/policy_steps.h"

namespace edgewise {

using PowerFit = std::function<Policy(const Policy&)>;  // tunes its node scaler afresh

// Improves a whole policy a step at a time, in the fast world. It gives the lowest cost, with the
// risk added, that it finds without taking a tenant's margin.
Assessment tuned_jointly(const Policy& policy, const Assessor& assessor, const PolicySteps& steps,
                         const PowerFit& with_tuned_power);

}  // namespace edgewise
