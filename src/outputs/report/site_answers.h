#pragma once

#include "outputs/report/report_page.h"
#include "planner/evaluate/evaluation.h"

namespace edgewise {

// For the report of `plan` and `replay`: what won, whether it is safe, and what to do next.
Answers site_answers(const Scenario& scenario, const Evaluation& evaluation);

}  // namespace edgewise
