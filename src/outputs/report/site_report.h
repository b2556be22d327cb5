#pragma once

#include "outputs/report/report_page.h"
#include "planner/evaluate/evaluation.h"

namespace edgewise {

// The report of `plan` and `replay`.
ReportPage site_report(const Scenario& scenario, const Evaluation& evaluation);

}  // namespace edgewise
