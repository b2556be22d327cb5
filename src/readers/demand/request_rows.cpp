#include "readers/demand/request_rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "readers/demand/demand_unit.h"
#include "readers/demand/request_counter.h"
#include "readers/table/number_column.h"
#include "readers/table/time_column.h"

namespace edgewise {
namespace {

constexpr UnixTime azure_2021_start = 1'612'051'200;  // 2021-01-31, as the data set's notes say

// Samples of a series come at even steps, with as many rows at each time. Requests do neither.
bool are_uneven(std::vector<WrittenTime> times) {
  constexpr std::size_t enough_to_tell = 10;
  if (times.size() < enough_to_tell) {
    return false;
  }
  std::ranges::sort(times, {}, &WrittenTime::time);
  std::vector<Seconds> steps;
  std::map<std::size_t, std::size_t> times_by_rows;
  std::size_t first_of_time = 0;
  for (std::size_t row = 1; row < times.size(); ++row) {
    if (times[row].time > times[row - 1].time) {
      steps.push_back(times[row].time - times[row - 1].time);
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

class RequestRowReader {
 public:
  RequestRowReader(const TableLayout& head, const DemandOptions& options)
      : layout_(head), options_(&options), counter_(options) {}

  void add(const Table& table, std::size_t first_row) {
    layout_.table = &table;
    layout_.take_rows_from(first_row);
    std::erase_if(layout_.rows, [&](std::size_t row) { return !is_wanted(table, row); });
    if (layout_.rows.empty()) {
      return;
    }
    const Column column = layout_.times();
    if (layout_.tool == Tool::azure_2021) {
      add_by_end_and_duration(column);
      return;
    }
    const auto written = read_written_times(column, options_->notation);
    for (std::size_t at = 0; at < written.size(); ++at) {
      counter_.add(instant_of(column, at, written[at]));
    }
  }

  const RequestCounter& counter() const { return counter_; }

 private:
  bool is_wanted(const Table& table, std::size_t row) const {
    const std::string& wanted = options_->column;
    if (wanted.empty() || wanted == "*" || wanted == layout_.headings[*layout_.time_column]) {
      return true;
    }
    // A hash may be cut short.
    constexpr std::size_t shortest_prefix = 8;
    for (std::size_t column = 0; column < table.width(row); ++column) {
      const std::string_view cell = table.cell(row, column);
      if (cell == wanted || (wanted.size() >= shortest_prefix && layout_.tool == Tool::azure_2021 &&
                             cell.starts_with(wanted))) {
        return true;
      }
    }
    return false;
  }

  void add_by_end_and_duration(const Column& ends) {
    const Column durations = layout_.column(*layout_.find({"duration"}));
    const auto end_s = read_numbers(ends, options_->notation);
    const auto duration_s = read_numbers(durations, options_->notation);
    for (std::size_t at = 0; at < ends.size(); ++at) {
      if (!end_s[at] || *end_s[at] > 1e9 || duration_s[at].value_or(-1) < 0) {
        throw ends.error(at, "give the end and the duration in seconds, or remove the row");
      }
      counter_.add(azure_2021_start + std::max(0.0, *end_s[at] - *duration_s[at]));
    }
  }

  // The rows are in order, so in a repeated hour the instant nearer to the last row's is meant.
  UnixTime instant_of(const Column& column, std::size_t at, const WrittenTime& time) {
    const auto instants = possible_instants(column, at, time, options_->notation);
    if (last_) {
      last_ =
          *last_ > (instants.front() + instants.back()) / 2 ? instants.back() : instants.front();
    } else {
      last_ = chosen_instant(column, at, time, options_->notation);
    }
    return *last_;
  }

  TableLayout layout_;
  const DemandOptions* options_;
  RequestCounter counter_;
  std::optional<UnixTime> last_;
};

}  // namespace

bool has_a_row_a_request(const TableLayout& head, const DemandOptions& options) {
  if (options.unit == DemandUnit::request || head.tool == Tool::azure_2021 ||
      head.tool == Tool::hey || head.headings.size() == (head.clock_column ? 2 : 1)) {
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
  return are_uneven(read_written_times(head.times(), options.notation));
}

DemandReading read_request_rows(TextStream& stream, const TableLayout& head,
                                const DemandOptions& options) {
  RequestRowReader reader(head, options);
  std::optional<Table> part;
  stream.for_each_run_of_lines([&](std::string_view lines) {
    const std::size_t first_row = part ? 0 : head.rows.front();
    part = part ? Table(*part, lines) : Table(stream.path(), lines);
    reader.add(*part, first_row);
  });
  if (head.tool == Tool::azure_2021) {
    DemandReading reading = reader.counter().reading("Azure Functions 2021");
    if (options.column.empty()) {
      reading.notes.emplace_back("every function is counted; `column` chooses one, or an app");
    }
    return reading;
  }
  DemandReading reading = reader.counter().reading("a row a request");
  if (options.unit != DemandUnit::request && head.tool != Tool::hey) {
    reading.notes.emplace_back(
        "each row is taken as one request; set `unit` to request to confirm, or name the `column` "
        "that holds the demand");
  }
  return reading;
}

}  // namespace edgewise
