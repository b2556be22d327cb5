#pragma once

#include <optional>
#include <vector>

#include "planner/evaluate/remedy_ladders.h"
#include "planner/evaluate/replanner.h"

namespace edgewise {

// A plan that missed, with the means to try changes on it.
struct MissedPlan {
  const Scenario* scenario;
  const Result* result;
  std::vector<std::size_t> kept;  // the tenants whose model disagrees
  const Replanner* replanner;
};

// Whether some tenant that missed does notably better. One that misses by far must not hide what is
// done for another.
bool has_helped(const Score& before, const Score& after);

// The lowest step with which a plan holds, as far as `most_plans` can tell, besides the steps that
// are tried first. If none holds, the highest that was tried.
std::optional<PlannedChange> climb(RemedyLadder ladder, const MissedPlan& missed,
                                   std::size_t most_plans);

// With no plan: a step above the one that fast replays find to be enough. Nothing if they find that
// the ladder does not help.
std::optional<int> ample_step(RemedyLadder ladder, const MissedPlan& missed);

}  // namespace edgewise
