#pragma once

#include <functional>
#include <vector>

#include "planner/evaluate/diagnosis.h"
#include "planner/evaluate/evaluation.h"

namespace edgewise {

// Remedies of one kind, from the smallest up.
struct RemedyLadder {
  int steps = 0;
  std::function<SiteChange(int step)> change_at;
  // These first steps are planned with whatever a replay of the missed policy says of them.
  int steps_tried_first = 0;
  Shortage shortage = Shortage::servers;
};

// One for each thing that the tenants that missed were short of. They refer to `scenario`.
std::vector<RemedyLadder> remedy_ladders(const Scenario& scenario, const Result& missed);

}  // namespace edgewise
