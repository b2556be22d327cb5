#pragma once

#include <vector>

#include "outputs/report/report_page.h"
#include "planner/evaluate/evaluation.h"

namespace edgewise {

// Demand, replicas, misses, servers on and power, over the held-out window.
std::vector<Plot> site_plots(const Scenario& scenario, const Evaluation& evaluation);

}  // namespace edgewise
