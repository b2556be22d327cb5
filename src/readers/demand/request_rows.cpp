#include "readers/demand/request_rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "readers/demand/demand_unit.h"
#include "readers/demand/request_counter.h"
#include "readers/log/log_line.h"
#include "readers/table/time_column.h"

namespace edgewise {
namespace {

constexpr UnixTime azure_2021_start = 1'612'051'200;  // 2021-01-31, as the data set's notes say

// Samples of a series come at even steps, with as many rows at each time. Requests do neither.
bool are_uneven(std::vector<UnixTime> times) {
  constexpr std::size_t enough_to_tell = 10;
  if (times.size() < enough_to_tell) {
    return false;
  }
  std::ranges::sort(times);
  std::vector<Seconds> steps;
  std::map<std::size_t, std::size_t> times_by_rows;
  std::size_t first_of_time = 0;
  for (std::size_t row = 1; row < times.size(); ++row) {
    if (times[row] > times[row - 1]) {
      steps.push_back(times[row] - times[row - 1]);
      ++times_by_rows[row - std::exchange(first_of_time, row)];
    }
  }
  if (steps.empty()) {
    return false;
  }
  std::ranges::sort(steps);
  const Seconds median = steps[steps.size() / 2];
  const std::size_t even_steps = std::ranges::count_if(
      steps, [&](Seconds step) { return std::abs(step - median) <= median / 5; });
  const std::size_t even_rows = std::ranges::max_element(times_by_rows, {}, [](const auto& entry) {
                                  return entry.second;
                                })->second;
  return 2 * std::min(even_steps, even_rows) < steps.size();
}

// Whether the columns are those of a log, as Kibana exports it: a method, a URL or a status, and
// no number that could count requests.
bool describes_requests(const TableLayout& head) {
  const auto is_a_status = [&](std::size_t column) {
    const std::string key = heading_key(head.headings[column]);
    return key.ends_with("status") || key.ends_with("statuscode") ||
           key.ends_with("responsecode") || key == "response";
  };
  const auto tells_a_request = [&](std::size_t column) {
    const std::string_view cell = head.table->cell(head.rows.front(), column);
    return is_http_method(cell.substr(0, cell.find(' '))) || is_request_target(cell);
  };
  const auto is_a_property = [&](std::size_t column) {
    const HeadingWords words(head.headings[column]);
    const auto properties = {"bytes",  "size", "length", "duration", "latency", "elapsed",
                             "time",   "ms",   "port",   "ip",       "addr",    "address",
                             "client", "host", "id",     "version"};
    const auto has = [&](const char* word) { return words.has(word); };
    return is_a_status(column) || (std::ranges::any_of(properties, has) && !has("count") &&
                                   !has("requests") && !has("hits"));
  };
  return (std::ranges::any_of(head.text_columns, tells_a_request) ||
          std::ranges::any_of(head.value_columns, is_a_status)) &&
         std::ranges::all_of(head.value_columns, is_a_property);
}

// Monitoring systems sample at multiples of five seconds.
bool may_be_sampled(const std::vector<UnixTime>& times) {
  return std::ranges::all_of(times, [&](UnixTime time) {
    return std::abs(std::remainder(time - times.front(), 5)) < 0.1;
  });
}

// k6 writes many rows for each request, and one for each of these things when it is done.
bool is_counted_by_k6(std::string_view metric) {
  return metric == "http_reqs" || metric == "http_req_duration" || metric == "iterations" ||
         metric == "grpc_req_duration" || metric == "ws_sessions";
}

// In its statistical mode, JMeter writes one row for many requests.
void require_single_samples(const TableLayout& part) {
  const auto index = part.tool == Tool::jmeter ? part.find({"samplecount"}) : std::nullopt;
  const Column counts = index ? part.column(*index) : Column();
  for (std::size_t at = 0; at < counts.size(); ++at) {
    if (counts[at] != "1") {
      throw counts.error(at,
                         "the row stands for several requests; run JMeter with -Jmode=Standard");
    }
  }
}

class RequestRowReader {
 public:
  RequestRowReader(const TableLayout& head, const DemandOptions& options)
      : notation_(options.notation),
        wanted_(options.column),
        filter_(options.column),
        counter_(options) {
    if (head.tool == Tool::k6) {
      k6_metric_column_ = head.find({"metricname"});
      k6_metric_ = is_counted_by_k6(wanted_) ? wanted_ : "http_reqs";
    }
    if (wanted_ == "*" || wanted_ == head.headings[*head.time_column]) {
      wanted_.clear();
    }
  }

  void add(TableLayout& part) {
    std::erase_if(part.rows, [&](std::size_t row) { return !is_wanted(part, row); });
    if (part.rows.empty()) {
      return;
    }
    if (part.tool == Tool::azure_2021) {
      add_by_end_and_duration(part);
      return;
    }
    require_single_samples(part);
    const Column column = part.times();
    const RowFault fault = column.fault();
    const WrittenTimes written = read_written_times(column, notation_);
    notation_.date_order = written.notation.date_order;
    for (std::size_t row = 0; row < column.size(); ++row) {
      last_ = instant_after(last_, written, row, fault);
      counter_.add(*last_);
    }
  }

  const RequestCounter& counter() const { return counter_; }

 private:
  bool is_wanted(const TableLayout& part, std::size_t row) const {
    const Table& table = *part.table;
    if (k6_metric_column_ && table.cell(row, *k6_metric_column_) != k6_metric_) {
      return false;
    }
    if (wanted_.empty()) {
      return part.tool != Tool::jmeter || is_jmeter_request(part, row);
    }
    // A hash may be cut short.
    constexpr std::size_t shortest_prefix = 8;
    for (std::size_t column = 0; column < table.width(row); ++column) {
      const std::string_view cell = table.cell(row, column);
      const bool is_k6_url =
          part.tool == Tool::k6 && filter_.is_a_path() && is_request_target(cell);
      if (cell == wanted_ || (is_k6_url && filter_.takes_path_of(cell)) ||
          (wanted_.size() >= shortest_prefix && part.tool == Tool::azure_2021 &&
           cell.starts_with(wanted_))) {
        return true;
      }
    }
    return false;
  }

  void add_by_end_and_duration(const TableLayout& part) {
    const Column ends = part.times();
    const auto end_s = read_numbers(ends, notation_);
    const auto duration_s = read_numbers(part.column(*part.find({"duration"})), notation_);
    for (std::size_t at = 0; at < ends.size(); ++at) {
      if (std::isnan(end_s[at] + duration_s[at]) || end_s[at] > 1e9 || duration_s[at] < 0) {
        throw ends.error(at, "give the end and the duration in seconds, or remove the row");
      }
      counter_.add(azure_2021_start + std::max(0.0, end_s[at] - duration_s[at]));
    }
  }

  Notation notation_;
  std::string wanted_;
  RequestFilter filter_;
  std::optional<std::size_t> k6_metric_column_;
  std::string k6_metric_;
  RequestCounter counter_;
  std::optional<UnixTime> last_;
};

bool is_from_a_load_test(const TableLayout& head) {
  return head.tool == Tool::hey || head.tool == Tool::jmeter || head.tool == Tool::k6;
}

}  // namespace

bool has_a_row_a_request(const TableLayout& head, const DemandOptions& options) {
  if (options.unit == DemandUnit::request || head.tool == Tool::azure_2021 ||
      is_from_a_load_test(head) || head.headings.size() == (head.clock_column ? 2 : 1)) {
    return true;
  }
  const auto holds_demand = [&](const std::string& heading) {
    const std::string key = heading_key(heading);
    const bool is_chosen = !options.column.empty() && key == heading_key(options.column) &&
                           heading != head.headings[*head.time_column];
    return is_chosen || key == "value" || (key != "request" && meaning_of_name(heading));
  };
  const bool unit_names_values =
      options.unit && (options.unit != DemandUnit::count || head.headings.size() == 2);
  if (unit_names_values || std::ranges::any_of(head.headings, holds_demand)) {
    return false;
  }
  // The head alone may not show whether day or month is first, and either tells as much here.
  Notation notation = options.notation;
  const Column column = head.times();
  if (!notation.date_order &&
      std::ranges::all_of(column.rows,
                          [&, reader = TimeReader(DateOrder::day_first)](std::size_t row) mutable {
                            return reader.read(head.table->cell(row, column.index)).has_value();
                          })) {
    notation.date_order = DateOrder::day_first;
  }
  const std::vector<UnixTime> times = read_written_times(column, notation).times;
  const bool are_dates = as_unix_time(times.front()).has_value();
  return are_uneven(times) || (are_dates && describes_requests(head) && !may_be_sampled(times));
}

DemandReading read_request_rows(TextStream& stream, const TableLayout& head,
                                const DemandOptions& options) {
  RequestRowReader reader(head, options);
  constexpr std::size_t part_bytes = 4 << 20;  // enough, as a rule, to show how dates are written
  head.for_each_part(stream, part_bytes, [&](TableLayout& part) { reader.add(part); });
  if (head.tool == Tool::azure_2021) {
    DemandReading reading = reader.counter().reading("Azure Functions 2021");
    if (options.column.empty()) {
      reading.notes.emplace_back("every function is counted; `column` chooses one, or an app");
    }
    return reading;
  }
  DemandReading reading = reader.counter().reading("a row a request");
  if (options.unit != DemandUnit::request && !is_from_a_load_test(head)) {
    reading.notes.emplace_back(
        "each row is taken as one request; set `unit` to request to confirm, or name the `column` "
        "that holds the demand");
  }
  return reading;
}

}  // namespace edgewise
