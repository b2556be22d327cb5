#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "io/timestamps.h"
#include "readers/table/notation.h"

namespace edgewise {

// Reads the times that logs write, and remembers the last, since the next is usually near it.
class LogClock {
 public:
  explicit LogClock(const Notation& notation);

  // Both give nothing if the text is no time. They throw ValueError if day or month may be first.
  std::optional<WrittenTime> read_date(std::string_view stamp);
  std::optional<WrittenTime> read_date_or_unix_time(std::string_view stamp);

 private:
  std::optional<double> seconds_into_known_minute(std::string_view stamp) const;
  std::optional<WrittenTime> read_in_either_order(std::string_view stamp);

  std::optional<DateOrder> order_;
  TimeReader day_first_{DateOrder::day_first};
  TimeReader month_first_{DateOrder::month_first};
  std::string known_stamp_;
  WrittenTime known_minute_;
};

// Seconds, from Unix seconds to nanoseconds since 2001. Smaller numbers are durations or sizes.
std::optional<WrittenTime> as_unix_time(double number);

// What one line of a log holds.
struct LogLine {
  std::optional<WrittenTime> time;
  bool is_request = false;
  bool is_expected = false;  // it is no request, and nobody would take it for one
  bool is_wanted = false;    // it is a request that the user's `column` chooses
  // A service may log a request when it starts, and again with its status. Only JSON tells which.
  enum class Status : std::uint8_t { unknown, absent, present };
  Status status = Status::unknown;
  bool is_a_sum = false;  // it counts many requests
  double weight = 1;      // in a sampled log, the requests that it stands for
};

// The user's `column`. One that starts with a slash is whole segments of the request's own path.
// Any other is text that the line must hold outside the URL of the page that referred to it.
class RequestFilter {
 public:
  explicit RequestFilter(const std::string& column) : wanted_(column == "*" ? "" : column) {}

  bool takes_all() const { return wanted_.empty(); }
  bool is_a_path() const { return wanted_.starts_with('/'); }
  bool is_exactly(std::string_view text) const { return text == wanted_; }
  bool takes_path_of(std::string_view target) const;
  bool is_in(std::string_view text, std::string_view target) const;

 private:
  std::string wanted_;
};

bool is_http_method(std::string_view word);
bool is_request_target(std::string_view word);  // a path, or a whole URL

bool holds_an_http_method(std::string_view line);

// The rule for text: a line is a request if it has a time, and an HTTP method with its target.
LogLine read_text_line(std::string_view line, LogClock& clock, const RequestFilter& filter);

}  // namespace edgewise
