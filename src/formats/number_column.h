#pragma once

#include <optional>
#include <vector>

#include "formats/table.h"

namespace edgewise {

// Reads a column written with decimal points or decimal commas, with or without thousands
// separators; the whole column decides which. An empty cell, `NaN`, `null` or `N/A` has no value.
// Throws InputError on a cell that is no number, or where both notations fit and disagree.
std::vector<std::optional<double>> read_numbers(const Column& column);

}  // namespace edgewise
