#pragma once

#include <string>
#include <vector>

#include "formats/table.h"
#include "model/series.h"

namespace edgewise {

// Where a column's rows lie on a regular grid of time. Slots that no row has are gaps.
struct TimeGrid {
  UnixTime start = 0;
  Seconds interval_s = 0;
  std::size_t slots = 0;
  std::vector<std::size_t> slot_of_row;
};

// Reads dates, Unix times (seconds to nanoseconds) or spreadsheet day numbers, in any order. Times
// without an offset are local to `zone`. Throws InputError on a time that is unreadable,
// ambiguous, repeated or off the grid.
TimeGrid read_time_grid(const Column& column, const std::string& zone);

}  // namespace edgewise
