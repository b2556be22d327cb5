#include "readers/load_test/load_test_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "io/json_text.h"
#include "model/spelling.h"
#include "readers/demand/azure_2019.h"
#include "readers/load_test/k6.h"
#include "readers/table/table_layout.h"
#include "readers/table/time_column.h"

namespace edgewise {
namespace {

Column required_column(const TableLayout& layout, std::string_view key) {
  const auto index = layout.find({key});
  if (!index) {
    throw ValueError(fmt::format("it has no column '{}'; give the tool's whole output", key));
  }
  return layout.column(*index);
}

// `in_gaps` stands for a cell with no value; without it, such a cell is a fault.
std::vector<double> numbers_under(const TableLayout& layout, std::string_view key,
                                  std::optional<double> in_gaps = {}) {
  constexpr double largest = 1e12;
  const Column cells = required_column(layout, key);
  std::vector<double> values;
  for (const double number : read_numbers(cells)) {
    const double value = std::isnan(number) ? in_gaps.value_or(-1) : number;
    if (value < 0 || value > largest) {
      throw cells.error(values.size(), "missing or out of range; correct it, or remove the row");
    }
    values.push_back(value);
  }
  return values;
}

// The coefficient of variation of a lognormal with this median, and with the percentile `upper` at
// `z` standard deviations above it.
double cv_from_percentiles(double median, double upper, double z) {
  const double sigma =
      median > 0 && upper > median ? std::min(std::log(upper / median) / z, 3.0) : 0;
  return std::sqrt(std::expm1(sigma * sigma));
}

// From a tool's totals, which do not show which requests overlapped.
LoadSlice slice_of_totals(Seconds length_s, double requests, double failed, Seconds latency_sum_s,
                          double cv) {
  const double answered = std::max(0.0, requests - failed);
  const Seconds mean_s = requests > 0 ? latency_sum_s / requests : 0;
  return {.length_s = length_s,
          .busy_s = std::min(length_s, latency_sum_s),
          .answered = answered,
          .failed = failed,
          .latency_sum_s = answered * mean_s,
          .unqueued = answered,
          .unqueued_sum_s = answered * mean_s,
          .unqueued_squares = answered * mean_s * mean_s * (1 + cv * cv)};
}

std::vector<double> locust_cvs(const TableLayout& layout) {
  constexpr double z_95 = 1.645;
  std::vector<double> cvs = numbers_under(layout, "50", 0);
  const std::vector<double> upper = numbers_under(layout, "95", 0);
  for (std::size_t row = 0; row < cvs.size(); ++row) {
    cvs[row] = cv_from_percentiles(cvs[row], upper[row], z_95);
  }
  return cvs;
}

std::vector<LoadStage> stages_from_hey(const TableLayout& layout) {
  const auto latencies = numbers_under(layout, "responsetime");
  const auto starts = numbers_under(layout, "offset");
  const auto statuses = numbers_under(layout, "statuscode");
  std::vector<TimedRequest> requests;
  requests.reserve(starts.size());
  for (std::size_t row = 0; row < starts.size(); ++row) {
    requests.push_back({starts[row], latencies[row], statuses[row] >= 400});
  }
  return {stage_of(std::move(requests))};
}

// JMeter stamps a request with its start, unless it has been set otherwise.
std::vector<LoadStage> stages_from_jmeter(TableLayout layout, const std::string& name) {
  const Table& table = *layout.table;
  const std::size_t label = name.empty() ? 0 : required_column(layout, "label").index;
  std::erase_if(layout.rows, [&](std::size_t row) {
    return name.empty() ? !is_jmeter_request(layout, row) : table.cell(row, label) != name;
  });
  if (layout.rows.empty()) {
    throw ValueError(name.empty()
                         ? "no row is an HTTP request; name a sampler's label with --column"
                         : fmt::format("no request has the label '{}'; choose one with --column",
                                       excerpt(name)));
  }
  const auto starts = read_instants(layout.times(), {});
  const auto elapsed_ms = numbers_under(layout, "elapsed");
  const auto success = layout.find({"success"});
  const Column outcomes = layout.column(success ? *success : *layout.find({"responsecode"}));
  std::vector<TimedRequest> requests;
  requests.reserve(starts.size());
  for (std::size_t row = 0; row < starts.size(); ++row) {
    const bool failed = success ? !is_among(outcomes[row], {"true"}) : outcomes[row] >= "400";
    requests.push_back({starts[row], elapsed_ms[row] / 1e3, failed});
  }
  return {stage_of(std::move(requests))};
}

// A stage for each number of users. The columns are running totals.
std::vector<LoadStage> stages_from_locust_history(const TableLayout& layout) {
  const auto times = read_written_times(required_column(layout, "timestamp"), {}).times;
  const auto users = numbers_under(layout, "usercount");
  const auto requests = numbers_under(layout, "totalrequestcount");
  const auto failures = numbers_under(layout, "totalfailurecount");
  const auto means_ms = numbers_under(layout, "totalaverageresponsetime");
  const auto cvs = locust_cvs(layout);
  const bool newest_first = times.front() > times.back();
  std::map<double, std::vector<LoadSlice>> by_users;
  for (std::size_t row = 1; row < times.size(); ++row) {
    const std::size_t from = newest_first ? row : row - 1;
    const std::size_t to = newest_first ? row - 1 : row;
    const Seconds length_s = times[to] - times[from];
    const Seconds latency_s = (means_ms[to] * requests[to] - means_ms[from] * requests[from]) / 1e3;
    // The totals fall where the statistics were reset.
    if (users[from] == users[to] && length_s > 0 && requests[to] >= requests[from] &&
        failures[to] >= failures[from]) {
      by_users[users[to]].push_back(slice_of_totals(length_s, requests[to] - requests[from],
                                                    failures[to] - failures[from],
                                                    std::max(0.0, latency_s), cvs[to]));
    }
  }
  std::vector<LoadStage> stages;
  stages.reserve(by_users.size());
  for (const auto& [count, seconds] : by_users) {
    stages.push_back(stage_of_seconds(seconds));
  }
  return stages;
}

std::vector<LoadStage> stages_from_locust_totals(const TableLayout& layout) {
  const double requests = numbers_under(layout, "requestcount").front();
  const double rate = numbers_under(layout, "requestss").front();
  const Seconds mean_s = numbers_under(layout, "averageresponsetime").front() / 1e3;
  return {{.slices = {slice_of_totals(rate > 0 ? requests / rate : 0, requests,
                                      numbers_under(layout, "failurecount").front(),
                                      requests * mean_s, locust_cvs(layout).front())}}};
}

std::vector<LoadStage> stages_from_locust(TableLayout layout, const std::string& name) {
  const Column names = required_column(layout, "name");
  const std::string wanted = name.empty() ? std::string(locust_total) : name;
  std::erase_if(layout.rows, [&](std::size_t row) {
    return heading_key(layout.table->cell(row, names.index)) != heading_key(wanted);
  });
  if (layout.rows.empty()) {
    throw ValueError(
        fmt::format("no row is named '{}'; choose one with --column", excerpt(wanted)));
  }
  return layout.find({"usercount"}) ? stages_from_locust_history(layout)
                                    : stages_from_locust_totals(layout);
}

// Each invocation is timed inside the function, over a day.
std::vector<LoadStage> stages_from_azure(TableLayout layout, const std::string& name) {
  constexpr double z_75 = 0.6745;
  layout.rows = azure_2019_rows(layout, name);
  const auto counts = numbers_under(layout, "count");
  const auto means_ms = numbers_under(layout, "average");
  const auto medians = numbers_under(layout, "percentileaverage50");
  const auto upper = numbers_under(layout, "percentileaverage75");
  LoadSlice day;
  for (std::size_t row = 0; row < counts.size(); ++row) {
    day += slice_of_totals(never, counts[row], 0, counts[row] * means_ms[row] / 1e3,
                           cv_from_percentiles(medians[row], upper[row], z_75));
  }
  day.length_s = std::max(day_s, 2 * day.busy_s);
  return {{.slices = {day}, .shows_each_request = true}};
}

}  // namespace

std::vector<LoadStage> read_load_test(const std::filesystem::path& path,
                                      const std::string& name) try {
  TextStream stream(path);
  if (starts_as_json(stream.head())) {
    return stages_from_k6_json(stream, name);
  }
  const Table table = Table::read_whole(stream);
  const TableLayout layout = find_layout(table, TableUse::load_test).value_or(TableLayout());
  if (layout.tool == Tool::hey) {
    return stages_from_hey(layout);
  }
  if (layout.tool == Tool::jmeter) {
    return stages_from_jmeter(layout, name);
  }
  if (layout.tool == Tool::k6) {
    return stages_from_k6_table(layout, name);
  }
  if (layout.tool == Tool::locust) {
    return stages_from_locust(layout, name);
  }
  if (layout.tool == Tool::azure_2019) {
    return stages_from_azure(layout, name);
  }
  throw ValueError(
      "not a load test's table; give the output of `hey -o csv`, `k6 run --out csv=FILE`, `jmeter "
      "-l FILE` or `locust --csv`");
} catch (const ValueError& error) {
  throw InputError(fmt::format("{}: {}", path.string(), error.what()));
}

}  // namespace edgewise
