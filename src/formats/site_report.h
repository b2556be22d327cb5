#pragma once

#include "formats/report_page.h"
#include "planner/evaluation.h"

namespace edgewise {

// The report of `plan` and `replay`.
ReportPage site_report(const Scenario& scenario, const Evaluation& evaluation);

}  // namespace edgewise
