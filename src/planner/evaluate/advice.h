#pragma once

#include "planner/evaluate/evaluation.h"
#include "planner/evaluate/replanner.h"

namespace edgewise {

// For a plan that holds: the changes that would save more. A few are shortlisted on the fitted
// window, and a plan is made with each. `scenario` is the one that was planned.
PlannedChanges advice_for(const Scenario& scenario, const Evaluation& evaluation,
                          const Replanner& replanner);

}  // namespace edgewise
