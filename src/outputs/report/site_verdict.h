#pragma once

#include "outputs/report/report_page.h"
#include "planner/evaluate/evaluation.h"

namespace edgewise {

// The first screen of a site's report.
std::vector<Tile> verdict_tiles(const Site& site, const Evaluation& evaluation);
ReportSection what_to_apply(const Site& site, const Evaluation& evaluation);

}  // namespace edgewise
