#pragma once

#include <functional>
#include <string>
#include <vector>

#include "model/series.h"
#include "readers/table/notation.h"
#include "readers/table/table.h"

namespace edgewise {

inline constexpr std::size_t most_slots = 10'000'000;

// Where a column's rows lie on a regular grid of time. Slots that no row has are gaps.
struct TimeGrid {
  UnixTime start = 0;
  Seconds interval_s = 0;
  std::size_t slots = 0;
  std::vector<std::size_t> slot_of_row;
};

// Reads dates, Unix times (seconds to nanoseconds) or spreadsheet day numbers, in any order. Times
// without an offset are local to the zone, unless the heading gives one. Throws InputError on a
// time that is unreadable, ambiguous, repeated or off the grid.
TimeGrid read_time_grid(const Column& column, const Notation& notation);

// The three steps of read_time_grid, for readers that do something between them.

std::vector<WrittenTime> read_written_times(const Column& column, const Notation& notation);
std::vector<UnixTime> resolve_local_times(const Column& column,
                                          const std::vector<WrittenTime>& written,
                                          const Notation& notation);

struct GridRules {
  bool allows_repeats = false;
  std::optional<Seconds> interval_s;  // to gather times into, where they are on no grid
  bool has_keys = false;              // whether the user has a way to give that interval
};
using RowFault = std::function<InputError(std::size_t row, std::string_view remedy)>;

// `times` is not empty. One may miss its slot by a twentieth of the interval, as a timer's do, and
// as midnight does when the clocks change.
TimeGrid fit_time_grid(const std::vector<UnixTime>& times, const GridRules& rules,
                       const RowFault& fault);

// A local time may mean two instants when summer time ends. These give all that the row may mean,
// and the one that the user chose. Both throw InputError if clocks skip the time.
std::vector<UnixTime> possible_instants(const Column& column, std::size_t row,
                                        const WrittenTime& time, const Notation& notation);
UnixTime chosen_instant(const Column& column, std::size_t row, const WrittenTime& time,
                        const Notation& notation);

// What the layout rules ask of a cell or a column.
bool holds_a_date(std::string_view cell);
bool holds_a_date_alone(std::string_view cell);
bool holds_a_time_of_day(std::string_view heading, std::string_view cell);
// True of dates, of numbers in equal steps, and of Unix times that move one way in any steps.
bool runs_like_times(const Column& column);

}  // namespace edgewise
