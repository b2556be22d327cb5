#pragma once

#include <string>
#include <vector>

#include "planner/evaluate/evaluation.h"

namespace edgewise {

// A warning for each tenant that the held-out replay left with fewer pods than its minimum, for
// longer than a server takes to come to its aid. Its SLO may hold all the same.
std::vector<std::string> below_minimum_warnings(const Scenario& scenario, const Result& result);

}  // namespace edgewise
