#pragma once

#include "planner/evaluate/evaluation.h"
#include "planner/evaluate/replanner.h"

namespace edgewise {

// For a plan that missed: of each kind of remedy that its misses point to, the smallest with which
// a new plan held. Those that keep the SLOs come first, by their energy. Of a kind that did not
// help, the largest that was tried is in vain. `scenario` is the one that was planned.
PlannedChanges remedies_for(const Scenario& scenario, const Evaluation& evaluation,
                            const Replanner& replanner);

}  // namespace edgewise
