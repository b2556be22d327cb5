#pragma once

#include <map>
#include <string>

#include "planner/evaluate/autocorrelation.h"
#include "planner/evaluate/evaluation.h"

namespace edgewise {

// `summary.json`, which is also what --json prints.
Json summary_to_json(const Scenario& scenario, const Evaluation& evaluation);

Json autocorrelation_to_json(const Autocorrelation& autocorrelation);

// What --json prints when no plan can exist: the cause for each tenant that makes it so.
Json infeasible_summary(const Scenario& scenario, const std::map<std::string, std::string>& causes);

}  // namespace edgewise
