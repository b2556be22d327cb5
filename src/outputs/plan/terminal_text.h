#pragma once

#include <string>

#include "planner/evaluate/evaluation.h"

namespace edgewise {

// What `plan` and `replay` print: the tables, the verdict and the remarks.
std::string terminal_text(const Scenario& scenario, const Evaluation& evaluation);

}  // namespace edgewise
