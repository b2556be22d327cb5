#include "readers/demand/access_log.h"

#include <fmt/format.h>

#include <algorithm>

#include "io/json_text.h"
#include "model/errors.h"
#include "readers/demand/request_counter.h"
#include "readers/log/json_line.h"
#include "readers/table/table_layout.h"

namespace edgewise {
namespace {

constexpr std::string_view blanks = " \t\r\n";

// As `gcloud logging read --format json` writes a log.
bool is_array_of_objects(std::string_view head) {
  const std::size_t first = head.find_first_not_of(blanks);
  return first != std::string_view::npos && head[first] == '[' &&
         starts_as_json(head.substr(first + 1));
}

// A table of requests has times and methods too, but its header comes first.
bool holds_a_header(std::string_view lines) try {
  const Table table("", lines);
  const auto layout = find_layout(table, TableUse::load_test);
  return layout && layout->header_row && layout->headings.size() > 1;
} catch (const std::runtime_error&) {
  return false;
}

class LogCounter {
 public:
  explicit LogCounter(const DemandOptions& options)
      : zone_(options.notation.zone), counter_(options) {}

  void add_comment(std::string_view line) {
    ++lines_;
    // The W3C's format, which IIS and CloudFront write, is in UTC and does not say so.
    if (line.starts_with("#Fields:")) {
      zone_ = "UTC";
    }
  }

  void add(const LogLine& line) {
    constexpr std::int64_t most_untimed_lines = 10'000;
    ++lines_;
    untimed_ += line.time || line.is_expected ? 0 : 1;
    const auto time = line.is_request && line.time ? instant_of(*line.time) : std::nullopt;
    if (time && line.is_a_sum) {
      throw ValueError(
          fmt::format("line {} has a count of requests, so this is no log of single ones; save its "
                      "times and counts as a table of 'timestamp,requests'",
                      lines_));
    }
    has_status_ |= time && line.status == LogLine::Status::present;
    if (time && line.is_wanted) {
      count(*time, line);
    } else if (!time && !line.is_expected) {
      first_other_ = ++others_ == 1 ? lines_ : first_other_;
    }
    has_request_ = has_request_ || time;
    if (2 * untimed_ > lines_ + most_untimed_lines) {
      throw ValueError(describe_others() + "; give a log of requests alone");
    }
  }

  DemandReading reading() const {
    if (!has_request_) {
      throw ValueError(
          "no line has both a time and an HTTP request; give an access log, or a table of "
          "'timestamp,requests'");
    }
    DemandReading reading =
        (all_lines_ && !has_status_ ? *all_lines_ : counter_).reading("access log");
    if (all_lines_ && has_status_) {
      reading.notes.emplace_back(
          "requests without a status are left out, as a line with one follows each");
    }
    if (others_ > 0) {
      reading.notes.push_back(describe_others() + " and are left out");
    }
    return reading;
  }

 private:
  // Only the end of the log shows whether its lines without a status are all that it has.
  void count(UnixTime time, const LogLine& line) {
    if (line.status == LogLine::Status::absent && !all_lines_) {
      all_lines_ = counter_;
    }
    if (all_lines_) {
      all_lines_->add(time, line.weight);
    }
    if (line.status != LogLine::Status::absent) {
      counter_.add(time, line.weight);
    }
  }

  // A log is in order, so in a repeated hour the instant nearer to the last line's is meant.
  std::optional<UnixTime> instant_of(const WrittenTime& written) {
    if (!written.is_local) {
      return written.time;
    }
    const auto instants = instants_of(written, zone_);
    if (instants.empty()) {
      return std::nullopt;
    }
    last_ = last_ > (instants.front() + instants.back()) / 2 ? instants.back() : instants.front();
    return last_;
  }

  std::string describe_others() const {
    return fmt::format(
        "{} of its lines, the first at line {}, are not like an HTTP request with a time", others_,
        first_other_);
  }

  std::string zone_;
  RequestCounter counter_;                   // without the lines of JSON that have no status
  std::optional<RequestCounter> all_lines_;  // once there is such a line
  bool has_status_ = false;
  UnixTime last_ = 0;
  bool has_request_ = false;
  std::int64_t lines_ = 0;
  std::int64_t untimed_ = 0;
  std::int64_t others_ = 0;
  std::int64_t first_other_ = 0;
};

}  // namespace

bool is_access_log(std::string_view head) {
  constexpr int sampled_lines = 2000;  // a container may say much before its first request
  LogClock clock({.date_order = DateOrder::day_first});
  LogClock other_clock({.date_order = DateOrder::month_first});
  const RequestFilter all("");
  JsonLineReader reader(clock, all);
  int objects = 0;
  std::string_view rest = head;
  for (int number = 0; number < sampled_lines && !rest.empty(); ++number) {
    const std::string_view before = head.substr(0, head.size() - rest.size());
    const std::string_view line = take_line(rest);
    if (line.find('{') == std::string_view::npos && !holds_an_http_method(line)) {
      continue;
    }
    const LogLine read = reader.read(line);
    if (read.is_request && (read.time || read_text_line(line, other_clock, all).time)) {
      // A table may hold whole lines of a log in a column, and is then read as that log.
      return line.find("] \"") != std::string_view::npos || starts_as_json(line) ||
             !holds_a_header(before);
    }
    // No other format has one whole object on each of its first lines.
    objects +=
        objects == number && starts_as_json(line) && line[line.find_last_not_of(blanks)] == '}' ? 1
                                                                                                : 0;
  }
  return objects > 1 || is_array_of_objects(head);
}

DemandReading read_access_log(TextStream& stream, const DemandOptions& options) {
  LogClock clock(options.notation);
  const RequestFilter filter(options.column);
  JsonLineReader reader(clock, filter);
  LogCounter counter(options);
  if (is_array_of_objects(stream.head())) {
    reader.read_array(stream.whole(json_limit_mib), std::bind_front(&LogCounter::add, &counter));
    return counter.reading();
  }
  stream.for_each_run_of_lines([&](std::string_view lines) {
    while (!lines.empty()) {
      const std::string_view line = take_line(lines);
      if (line.starts_with('#') || line.find_first_not_of(blanks) == std::string_view::npos) {
        counter.add_comment(line);
      } else {
        counter.add(reader.read(line));
      }
    }
  });
  return counter.reading();
}

}  // namespace edgewise
