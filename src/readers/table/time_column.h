#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "readers/table/number_column.h"
#include "readers/table/time_grid.h"

namespace edgewise {

// A column's times as they are written.
struct WrittenTimes {
  std::vector<UnixTime> times;
  std::vector<bool> is_local;
  Notation notation;  // the user's, with what the heading and the dates have settled

  WrittenTime operator[](std::size_t row) const { return {times[row], is_local[row]}; }
};

// Reads dates, Unix times (seconds to nanoseconds) or spreadsheet day numbers, in any order. Both
// functions throw InputError on a time that is unreadable or ambiguous.
class TimeColumn {
 public:
  explicit TimeColumn(const Notation& notation)
      : notation_(&notation), numbers_(notation, /*allows_units=*/false) {}

  void add(const Column& part);  // takes the next rows
  WrittenTimes finish(const RowFault& fault);

 private:
  void add_dates(const Column& part);
  DateOrder settled_order(const RowFault& fault) const;

  const Notation* notation_;
  std::string heading_;
  std::optional<bool> is_numeric_;
  NumberColumn numbers_;
  TwoReadings dates_;  // with the day first, and with the month first
  std::vector<bool> is_local_;
};

WrittenTimes read_written_times(const Column& column, const Notation& notation);

// Gives each time's instant. Throws InputError if clocks skip it, or show it twice and neither the
// rows' order nor the user says which is meant.
std::vector<UnixTime> resolve_local_times(WrittenTimes written, const RowFault& fault);
// The same for rows that are in order. In a repeated hour, the instant nearer to `last` is meant.
UnixTime instant_after(std::optional<UnixTime> last, const WrittenTimes& written, std::size_t row,
                       const RowFault& fault);

std::vector<UnixTime> read_instants(const Column& column, const Notation& notation);

// What the layout rules ask of a cell or a column.
bool holds_a_date(std::string_view cell);
bool holds_a_date_alone(std::string_view cell);
bool holds_a_time_of_day(std::string_view heading, std::string_view cell);
// True of dates, of numbers in equal steps, and of Unix times that move one way in any steps.
bool runs_like_times(const Column& column);

}  // namespace edgewise
