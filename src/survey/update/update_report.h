#pragma once

#include <string>

#include "survey/update/item_merge.h"

namespace edgewise {

// A line for each change, and for each value of the operator's that stays against a new fact.
std::string changes_text(const UpdateLog& log);

// Each as {place, before, after}, or with other words for the last two.
Json changes_to_json(const std::vector<ValueChange>& changes, const char* before,
                     const char* after);

}  // namespace edgewise
