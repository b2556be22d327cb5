#pragma once

#include <string>
#include <vector>

#include "planner/evaluate/evaluation.h"

namespace edgewise {

bool has_missed_a_plan(const Evaluation& evaluation);

// The tightest SLO, in tenths of a percent, that the tenant met.
Slo slo_that_held(Slo slo, const TenantScore& score);

// What the plan survives, or the smallest change that would mend it, and what would save more.
std::vector<std::string> what_if_sentences(const Scenario& scenario, const Evaluation& evaluation);

}  // namespace edgewise
