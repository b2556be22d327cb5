#pragma once

#include "outputs/report/report_page.h"
#include "planner/evaluate/evaluation.h"

namespace edgewise {

// The few figures under the verdict of `plan` and `replay`.
std::vector<Tile> site_tiles(const Scenario& scenario, const Evaluation& evaluation);

}  // namespace edgewise
