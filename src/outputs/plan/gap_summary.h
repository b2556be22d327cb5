#pragma once

#include "planner/evaluate/evaluation.h"

namespace edgewise {

// Adds `gap` and `servers`.
void add_gap(const Site& site, const Evaluation& evaluation, Json& summary);

}  // namespace edgewise
