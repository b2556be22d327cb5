#pragma once

#include <string>
#include <vector>

#include "planner/evaluate/evaluation.h"

namespace edgewise {

std::string growth_sentence(const Site& site, const Growth& growth);

// The growth and the worst failure, if they were tried.
std::vector<std::string> what_if_sentences(const Scenario& scenario, const Evaluation& evaluation);

}  // namespace edgewise
