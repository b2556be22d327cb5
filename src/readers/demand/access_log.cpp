#include "readers/demand/access_log.h"

#include <fmt/format.h>

#include <cctype>

#include "model/errors.h"
#include "readers/demand/request_counter.h"

namespace edgewise {
namespace {

// What stands in the brackets before the quoted request. Other brackets may hold an IPv6 address.
std::string_view log_stamp_of(std::string_view line) {
  constexpr std::size_t longest_stamp = 40;
  const std::size_t end = line.find("] \"");
  if (end == std::string_view::npos) {
    return {};
  }
  const std::string_view near = line.substr(0, end).substr(end - std::min(end, longest_stamp));
  const std::size_t start = near.rfind('[');
  return start == std::string_view::npos ? std::string_view() : near.substr(start + 1);
}

// Parsing a date costs more than all else, so a stamp that differs from the last one only in its
// seconds is read from those.
class LogClock {
 public:
  explicit LogClock(const Notation& notation)
      : notation_(notation), reader_(notation.date_order.value_or(DateOrder::day_first)) {}

  std::optional<UnixTime> read(std::string_view stamp) {
    if (const auto seconds = seconds_into_known_minute(stamp)) {
      return minute_ + *seconds;
    }
    const auto written = stamp.empty() ? std::nullopt : reader_.read(stamp);
    if (!written) {
      return std::nullopt;
    }
    // A log is in order, so in a repeated hour the instant nearer to the last line's is meant.
    const auto instants = instants_of(*written, notation_.zone);
    if (instants.empty()) {
      return std::nullopt;
    }
    const UnixTime time =
        minute_ > (instants.front() + instants.back()) / 2 ? instants.back() : instants.front();
    known_ = stamp;
    minute_ = time - seconds_into_known_minute(stamp).value_or(0);
    return time;
  }

 private:
  // Of 01/Aug/1995:00:00:01 -0400.
  std::optional<int> seconds_into_known_minute(std::string_view stamp) const {
    constexpr std::size_t at = 18;
    const std::string_view known = known_;
    if (stamp.size() != known.size() || stamp.size() < at + 2 || stamp[11] != ':' ||
        stamp[at - 1] != ':' || stamp[at] < '0' || stamp[at] > '5' ||
        std::isdigit(static_cast<unsigned char>(stamp[at + 1])) == 0 ||
        stamp.substr(0, at) != known.substr(0, at) ||
        stamp.substr(at + 2) != known.substr(at + 2)) {
      return std::nullopt;
    }
    return 10 * (stamp[at] - '0') + (stamp[at + 1] - '0');
  }

  Notation notation_;
  TimeReader reader_;
  std::string known_;
  UnixTime minute_ = 0;
};

struct LogTally {
  std::int64_t lines = 0;
  std::int64_t requests = 0;
  std::int64_t others = 0;
  std::int64_t first_other = 0;

  void add_other() { first_other = ++others == 1 ? lines : first_other; }
  std::string describe_others() const {
    return fmt::format(
        "{} of its lines, the first at line {}, are not like `host - - "
        "[25/Mar/2024:08:00:00 +0100] \"GET ...`",
        others, first_other);
  }
};

}  // namespace

bool is_access_log(std::string_view head) {
  constexpr int sampled_lines = 50;
  TimeReader reader(DateOrder::day_first);
  for (int line = 0; line < sampled_lines && !head.empty(); ++line) {
    const std::string_view stamp = log_stamp_of(take_line(head));
    if (!stamp.empty() && reader.read(stamp)) {
      return true;
    }
  }
  return false;
}

DemandReading read_access_log(TextStream& stream, const DemandOptions& options) {
  constexpr std::int64_t other_lines_borne = 10'000;
  const std::string_view wanted = options.column == "*" ? std::string_view() : options.column;
  RequestCounter counter(options);
  LogClock clock(options.notation);
  LogTally tally;
  stream.for_each_run_of_lines([&](std::string_view lines) {
    while (!lines.empty()) {
      const std::string_view line = take_line(lines);
      ++tally.lines;
      if (const auto time = clock.read(log_stamp_of(line))) {
        ++tally.requests;
        if (line.find(wanted) != std::string_view::npos) {
          counter.add(*time);
        }
      } else if (line.find_first_not_of(" \t\r\n") != std::string_view::npos &&
                 !line.starts_with('#')) {
        tally.add_other();
      }
      if (tally.others > tally.requests + other_lines_borne) {
        throw ValueError(tally.describe_others() + "; give a log of requests alone");
      }
    }
  });
  DemandReading reading = counter.reading("access log");
  if (tally.others > 0) {
    reading.notes.push_back(tally.describe_others() + " and are left out");
  }
  return reading;
}

}  // namespace edgewise
