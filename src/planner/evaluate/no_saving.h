#pragma once

#include <optional>
#include <string>

#include "planner/evaluate/evaluation.h"

namespace edgewise {

// If today's settings hold their SLOs, and so does the plan, but it saves neither energy nor what
// the objective asks for: the reason, as a clause.
std::optional<std::string> why_nothing_is_saved(const Site& site, const Evaluation& evaluation,
                                                const SearchOptions& options);

}  // namespace edgewise
