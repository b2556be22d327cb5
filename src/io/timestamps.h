#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/series.h"

namespace edgewise {

// How 01/02/2024 is read. Dates that start with the year or name the month read alike under both.
enum class DateOrder : std::uint8_t { day_first, month_first };

// A date and time as written: an instant if it gave its offset, else what a local clock showed.
struct WrittenTime {
  UnixTime time = 0;  // a local clock's reading is counted as if it were UTC
  bool is_local = false;
};

// Reads the spellings of a date and time that exports and spreadsheets use.
class TimeReader {
 public:
  explicit TimeReader(DateOrder order);
  std::optional<WrittenTime> read(std::string_view text);

 private:
  std::vector<std::string> formats_;  // the last one that fitted comes first
};

// The instants at which a clock in `zone` shows the time: two in the hour that is repeated when
// summer time ends, none in the hour that is skipped.
std::vector<UnixTime> instants_of(const WrittenTime& written, const std::string& zone);

// These two throw ValueError.
std::string parse_time_zone(std::string_view name);
UnixTime parse_timestamp(std::string_view text, const std::string& zone);

std::string format_timestamp(UnixTime time);  // 2019-07-24T19:12:00Z

// As a clock in `zone` shows the time, in the notation of strftime.
std::string format_local(UnixTime time, const std::string& format, const std::string& zone);
UnixTime next_midnight(UnixTime time, const std::string& zone);

}  // namespace edgewise
