#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "model/errors.h"
#include "model/spelling.h"
#include "readers/log/log_line.h"

namespace edgewise {
namespace {

// Where the seconds stand in 01/Aug/1995:00:00:01 -0400.
constexpr std::size_t seconds_at = 18;

// Trying every format is slow, so text that cannot be a date and a time is told at once.
bool may_be_a_date_and_time(std::string_view text) {
  constexpr std::size_t shortest = 14;
  constexpr std::size_t longest = 40;
  return text.size() >= shortest && text.size() <= longest &&
         text.find(':') != std::string_view::npos &&
         (text.find("20") != std::string_view::npos || text.find("19") != std::string_view::npos) &&
         text.find_first_of("/- ") != std::string_view::npos;
}

}  // namespace

std::optional<WrittenTime> as_unix_time(double number) {
  if (std::isnan(number) || number > 7e18) {
    return std::nullopt;
  }
  while (number > 7e9) {
    number /= 1e3;
  }
  return number >= 1e9 ? std::optional(WrittenTime{.time = number}) : std::nullopt;
}

LogClock::LogClock(const Notation& notation) : order_(notation.date_order) {}

// Parsing a date costs more than all else, so a stamp that differs from the last one only in its
// seconds is read from those.
std::optional<double> LogClock::seconds_into_known_minute(std::string_view stamp) const {
  const std::string_view known = known_stamp_;
  const auto digit = [&](std::size_t at) { return static_cast<unsigned>(stamp[at] - '0'); };
  if (stamp.size() != known.size() || stamp.size() < seconds_at + 2 || stamp[11] != ':' ||
      stamp[seconds_at - 1] != ':' || digit(seconds_at) > 5 || digit(seconds_at + 1) > 9 ||
      stamp.substr(0, seconds_at) != known.substr(0, seconds_at)) {
    return std::nullopt;
  }
  double seconds = 10 * digit(seconds_at) + digit(seconds_at + 1);
  std::size_t end = seconds_at + 2;
  if (end < stamp.size() && stamp[end] == '.') {
    for (double place = 0.1; ++end < stamp.size() && digit(end) <= 9; place /= 10) {
      seconds += place * digit(end);
    }
  }
  return stamp.substr(end) == known.substr(end) ? std::optional(seconds) : std::nullopt;
}

std::optional<WrittenTime> LogClock::read_in_either_order(std::string_view stamp) {
  if (order_ == DateOrder::month_first) {
    return month_first_.read(stamp);
  }
  const auto day_first = day_first_.read(stamp);
  const bool starts_with_day_and_month =
      stamp.find_first_of("/-") <= 2 && stamp.find_first_not_of("0123456789/-") >= 6;
  if (order_ || !starts_with_day_and_month) {
    return day_first;
  }
  const auto month_first = month_first_.read(stamp);
  if (day_first && month_first && day_first->time != month_first->time) {
    throw ValueError(fmt::format(
        "'{}': ambiguous: day or month first? Set `date_order` to day-first or month-first",
        excerpt(stamp)));
  }
  if (day_first.has_value() != month_first.has_value()) {
    order_ = day_first ? DateOrder::day_first : DateOrder::month_first;
  }
  return day_first ? day_first : month_first;
}

std::optional<WrittenTime> LogClock::read_date(std::string_view stamp) {
  if (const auto seconds = seconds_into_known_minute(stamp)) {
    return WrittenTime{known_minute_.time + *seconds, known_minute_.is_local};
  }
  const auto written = may_be_a_date_and_time(stamp) ? read_in_either_order(stamp) : std::nullopt;
  if (written && stamp[11] == ':') {
    known_stamp_ = stamp;
    known_minute_ = {std::floor(written->time / minute_s) * minute_s, written->is_local};
  }
  return written;
}

std::optional<WrittenTime> LogClock::read_date_or_unix_time(std::string_view stamp) {
  double number = 0;
  const auto [rest, error] = std::from_chars(stamp.data(), stamp.data() + stamp.size(), number);
  const bool is_a_number = error == std::errc{} && rest == stamp.data() + stamp.size();
  return is_a_number ? as_unix_time(number) : read_date(stamp);
}

}  // namespace edgewise
