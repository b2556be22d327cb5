#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "readers/table/dashboard_cell.h"
#include "readers/table/notation.h"
#include "readers/table/table.h"

namespace edgewise {

// Reads a column written with decimal points or decimal commas, with or without thousands
// separators; the whole column decides which. An empty cell, `NaN`, `null` or `N/A` has no value.
// Throws InputError on a cell that is no number, or where both notations fit and disagree.
std::vector<std::optional<double>> read_numbers(const Column& column,
                                                const Notation& notation = {});

struct Quantities {
  std::vector<std::optional<double>> values;
  std::string unit;  // empty if the cells name none
};

// As read_numbers, for cells that parse_dashboard_cell reads. They must all name the same unit.
Quantities read_quantities(const Column& column, const Notation& notation);

bool marks_a_gap(std::string_view cell);
bool starts_as_number(std::string_view cell);  // a unit may follow
bool looks_numeric(std::string_view cell);     // digits and the marks that go with them

}  // namespace edgewise
