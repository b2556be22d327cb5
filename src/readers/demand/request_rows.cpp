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

bool is_azure_2021(const Header& header) {
  return header.find({"endtimestamp"}) && header.find({"duration"});
}

bool is_from_hey(const Header& header) {
  return header.find({"responsetime"}) && header.find({"offset"});
}

// Samples come at even steps, and as many at each; requests do neither.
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
  RequestRowReader(const TimedLayout& layout, const DemandOptions& options)
      : layout_(&layout), options_(&options), counter_(options) {}

  void add(const Table& table, std::size_t first_row) {
    std::vector<std::size_t> rows = data_rows(table, layout_->header, first_row);
    std::erase_if(rows, [&](std::size_t row) { return !is_wanted(table, row); });
    if (rows.empty()) {
      return;
    }
    const Column column = layout_->times(table, rows);
    if (is_azure_2021(layout_->header)) {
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
    if (wanted.empty() || wanted == "*" ||
        wanted == layout_->header.headings[layout_->time_column]) {
      return true;
    }
    // A hash may be cut short.
    constexpr std::size_t shortest_prefix = 8;
    for (std::size_t column = 0; column < table.width(row); ++column) {
      const std::string_view cell = table.cell(row, column);
      if (cell == wanted ||
          (wanted.size() >= shortest_prefix && is_azure_ && cell.starts_with(wanted))) {
        return true;
      }
    }
    return false;
  }

  void add_by_end_and_duration(const Column& ends) {
    const Column durations{ends.table, *layout_->header.find({"duration"}), "duration", ends.rows};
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

  const TimedLayout* layout_;
  const DemandOptions* options_;
  bool is_azure_ = is_azure_2021(layout_->header);
  RequestCounter counter_;
  std::optional<UnixTime> last_;
};

}  // namespace

bool has_a_row_a_request(const Table& head, const TimedLayout& layout,
                         const DemandOptions& options) {
  const Header& header = layout.header;
  if (options.unit == DemandUnit::request || is_azure_2021(header) || is_from_hey(header) ||
      header.headings.size() == (layout.clock_column ? 2 : 1)) {
    return true;
  }
  const auto holds_demand = [&](const std::string& heading) {
    const std::string key = heading_key(heading);
    const bool is_chosen = !options.column.empty() && key == heading_key(options.column) &&
                           heading != header.headings[layout.time_column];
    return is_chosen || key == "value" || (key != "request" && meaning_of_name(heading));
  };
  const bool unit_is_a_columns =
      options.unit && (options.unit != DemandUnit::count || header.headings.size() == 2);
  if (unit_is_a_columns || std::ranges::any_of(header.headings, holds_demand)) {
    return false;
  }
  const Column times = layout.times(head, data_rows(head, header, header.first_data_row));
  return times.size() > 0 && are_uneven(read_written_times(times, options.notation));
}

DemandReading read_request_rows(TextStream& stream, const TimedLayout& layout,
                                const DemandOptions& options) {
  RequestRowReader reader(layout, options);
  std::optional<Table> part;
  stream.for_each_run_of_lines([&](std::string_view lines) {
    const std::size_t first_row = part ? 0 : layout.header.first_data_row;
    part = part ? Table(*part, lines) : Table(stream.path(), lines);
    reader.add(*part, first_row);
  });
  if (is_azure_2021(layout.header)) {
    DemandReading reading = reader.counter().reading("Azure Functions 2021");
    if (options.column.empty()) {
      reading.notes.emplace_back("every function is counted; `column` chooses one, or an app");
    }
    return reading;
  }
  DemandReading reading = reader.counter().reading("a row a request");
  if (options.unit != DemandUnit::request && !is_from_hey(layout.header)) {
    reading.notes.emplace_back(
        "each row is taken as one request; set `unit` to request to confirm, or name the `column` "
        "that holds the demand");
  }
  return reading;
}

}  // namespace edgewise
