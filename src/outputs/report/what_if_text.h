#pragma once

#include <string>
#include <vector>

#include "model/json.h"
#include "planner/evaluate/evaluation.h"

namespace edgewise {

// What the plan survives, or the smallest change that would mend it: as sentences, and as the
// summary's `headroom` and `remedy`.
std::vector<std::string> what_if_sentences(const Scenario& scenario, const Evaluation& evaluation);
void add_what_if(Json& summary, const Scenario& scenario, const Evaluation& evaluation);

// The site file's keys that the controller would need for this policy, and that it lacks.
std::vector<std::string> missing_queries(const Site& site, const Policy& policy);

}  // namespace edgewise
