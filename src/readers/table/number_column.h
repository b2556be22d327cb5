#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "readers/table/notation.h"
#include "readers/table/table.h"

namespace edgewise {

// Reads a column written with decimal points or decimal commas, with or without thousands
// separators; the whole column decides which. An empty cell, `NaN`, `null` or `N/A` has no value.
// Throws InputError on a cell that is no number, or where both notations fit and disagree.
std::vector<std::optional<double>> read_numbers(const Column& column,
                                                const Notation& notation = {});

inline constexpr std::string_view cores_unit = "cores";

struct Quantities {
  std::vector<std::optional<double>> values;
  std::string unit;  // empty if the cells name none
};

// As read_numbers, for cells as a dashboard shows them: `1.36 K`, `22.7 req/s`, `250m` (of a core).
// They must all name the same unit.
Quantities read_quantities(const Column& column, const Notation& notation);

// Whether the cell has no value, and whether it starts as a number does.
bool marks_a_gap(std::string_view cell);
bool starts_as_number(std::string_view cell);

}  // namespace edgewise
