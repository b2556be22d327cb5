#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "readers/table/dashboard_cell.h"
#include "readers/table/notation.h"
#include "readers/table/table.h"
#include "readers/table/two_readings.h"

namespace edgewise {

struct Quantities {
  std::vector<double> values;   // NaN is a gap
  std::string unit;             // empty if the cells name none
  bool have_multiples = false;  // some cell is written as 1.2 K or the like
};

// Reads a column written with decimal points or decimal commas, with or without thousands
// separators; the whole column decides which. An empty cell, `NaN`, `null` or `N/A` is a gap.
class NumberColumn {
 public:
  // With `allows_units`, cells may be as parse_dashboard_cell reads them, all in the same unit.
  NumberColumn(const Notation& notation, bool allows_units)
      : notation_(&notation), allows_units_(allows_units) {}

  // Takes the next rows. Throws InputError on a cell that is no number.
  void add(const Column& part);
  // Throws InputError where both notations fit and disagree.
  Quantities finish(const RowFault& fault);

 private:
  void add_formatted(const Column& part, std::size_t at);
  void require_same_unit(std::string_view unit, const Column& part, std::size_t at);

  const Notation* notation_;
  bool allows_units_;
  bool commas_separate_cells_ = false;
  bool has_multiples_ = false;
  TwoReadings readings_;  // with a decimal point, and with a decimal comma
  std::optional<std::string> unit_;
};

// Each reads a whole column with a NumberColumn.
std::vector<double> read_numbers(const Column& column, const Notation& notation = {});
Quantities read_quantities(const Column& column, const Notation& notation);

bool marks_a_gap(std::string_view cell);
bool starts_as_number(std::string_view cell);  // a unit may follow
bool looks_numeric(std::string_view cell);     // digits and the marks that go with them

}  // namespace edgewise
