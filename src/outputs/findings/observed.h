#pragma once

#include <optional>
#include <string>

#include "io/text_table.h"
#include "planner/evaluate/evaluation.h"

namespace edgewise {

// A warning that names the tenants whose figures disagree, and says what became of them.
std::optional<std::string> disagreement(const Site& site, const Evaluation& evaluation);
TextTable observed_table(const Site& site, const ModelCheck& check);

}  // namespace edgewise
