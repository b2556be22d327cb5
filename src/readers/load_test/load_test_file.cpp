#include "readers/load_test/load_test_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "model/spelling.h"
#include "readers/demand/azure_2019.h"
#include "readers/table/number_column.h"
#include "readers/table/table_layout.h"
#include "readers/table/time_column.h"

namespace edgewise {
namespace {

// Some rows of a load test's table, by the keys of its headings.
struct LoadRows {
  const Table* table;
  const Header* header;
  std::vector<std::size_t> rows;

  Column column(std::string_view key) const {
    const auto index = header->find({key});
    if (!index) {
      throw ValueError(fmt::format("it has no column '{}'; give the tool's whole output", key));
    }
    return {table, *index, header->headings[*index], rows};
  }

  // `in_gaps` stands for a cell with no value; without it, such a cell is a fault.
  std::vector<double> numbers(std::string_view key, std::optional<double> in_gaps = {}) const {
    constexpr double largest = 1e12;
    const Column cells = column(key);
    std::vector<double> values;
    for (const auto& number : read_numbers(cells)) {
      const double value = number.value_or(in_gaps.value_or(-1));
      if (value < 0 || value > largest) {
        throw cells.error(values.size(), "missing or out of range; correct it, or remove the row");
      }
      values.push_back(value);
    }
    return values;
  }
};

// Of the lognormal that has this median, and this percentile `z` deviations above it.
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

std::vector<double> locust_cvs(const LoadRows& rows) {
  constexpr double z_95 = 1.645;
  std::vector<double> cvs = rows.numbers("50", 0);
  const std::vector<double> upper = rows.numbers("95", 0);
  for (std::size_t row = 0; row < cvs.size(); ++row) {
    cvs[row] = cv_from_percentiles(cvs[row], upper[row], z_95);
  }
  return cvs;
}

std::vector<LoadStage> stages_from_hey(const LoadRows& rows) {
  const auto latencies = rows.numbers("responsetime");
  const auto starts = rows.numbers("offset");
  const auto statuses = rows.numbers("statuscode");
  std::vector<TimedRequest> requests;
  requests.reserve(starts.size());
  for (std::size_t row = 0; row < starts.size(); ++row) {
    requests.push_back({starts[row], latencies[row], statuses[row] >= 400});
  }
  return {stage_of(std::move(requests))};
}

// A stage for each number of users. The columns are running totals.
std::vector<LoadStage> stages_from_locust_history(const LoadRows& rows) {
  const auto times = read_written_times(rows.column("timestamp"), {});
  const auto users = rows.numbers("usercount");
  const auto requests = rows.numbers("totalrequestcount");
  const auto failures = rows.numbers("totalfailurecount");
  const auto means_ms = rows.numbers("totalaverageresponsetime");
  const auto cvs = locust_cvs(rows);
  const bool newest_first = times.front().time > times.back().time;
  std::map<double, std::vector<LoadSlice>> by_users;
  for (std::size_t row = 1; row < times.size(); ++row) {
    const std::size_t from = newest_first ? row : row - 1;
    const std::size_t to = newest_first ? row - 1 : row;
    const Seconds length_s = times[to].time - times[from].time;
    const Seconds latency_s = (means_ms[to] * requests[to] - means_ms[from] * requests[from]) / 1e3;
    // The totals fall where the statistics were reset.
    if (users[from] == users[to] && length_s > 0 && requests[to] >= requests[from] &&
        failures[to] >= failures[from]) {
      by_users[users[to]].push_back(slice_of_totals(length_s, requests[to] - requests[from],
                                                    failures[to] - failures[from],
                                                    std::max(0.0, latency_s), cvs[to]));
    }
  }
  constexpr std::size_t most_slices = 20;
  std::vector<LoadStage> stages;
  for (const auto& [count, seconds] : by_users) {
    auto& slices = stages.emplace_back().slices;
    slices.resize(std::min(seconds.size(), most_slices));
    for (std::size_t second = 0; second < seconds.size(); ++second) {
      slices[second * slices.size() / seconds.size()] += seconds[second];
    }
  }
  return stages;
}

std::vector<LoadStage> stages_from_locust_totals(const LoadRows& rows) {
  const double requests = rows.numbers("requestcount").front();
  const double rate = rows.numbers("requestss").front();
  const Seconds mean_s = rows.numbers("averageresponsetime").front() / 1e3;
  return {{.slices = {slice_of_totals(rate > 0 ? requests / rate : 0, requests,
                                      rows.numbers("failurecount").front(), requests * mean_s,
                                      locust_cvs(rows).front())}}};
}

std::vector<LoadStage> stages_from_locust(LoadRows rows, const std::string& name) {
  const Column names = rows.column("name");
  const std::string wanted = name.empty() ? "Aggregated" : name;
  std::erase_if(rows.rows, [&](std::size_t row) {
    return heading_key(rows.table->cell(row, names.index)) != heading_key(wanted);
  });
  if (rows.rows.empty()) {
    throw ValueError(
        fmt::format("no row is named '{}'; choose one with --column", excerpt(wanted)));
  }
  return rows.header->find({"usercount"}) ? stages_from_locust_history(rows)
                                          : stages_from_locust_totals(rows);
}

// Each invocation is timed inside the function, over a day.
std::vector<LoadStage> stages_from_azure(LoadRows rows, const std::string& name) {
  constexpr double z_75 = 0.6745;
  rows.rows = azure_2019_rows(*rows.table, *rows.header, name);
  const auto counts = rows.numbers("count");
  const auto means_ms = rows.numbers("average");
  const auto medians = rows.numbers("percentileaverage50");
  const auto upper = rows.numbers("percentileaverage75");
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
  const Table table(path);
  const auto rows_under = [&](const Header& header) {
    return LoadRows{&table, &header, data_rows(table, header, header.first_data_row)};
  };
  if (const auto header = header_with(table, "responsetime")) {
    return stages_from_hey(rows_under(*header));
  }
  if (const auto header = header_with(table, "failuress")) {
    return stages_from_locust(rows_under(*header), name);
  }
  if (const auto header = header_with(table, "hashfunction")) {
    return stages_from_azure(rows_under(*header), name);
  }
  throw ValueError(
      "not a load test's table; give the output of `hey -o csv`, or of `locust --csv`");
} catch (const ValueError& error) {
  throw InputError(fmt::format("{}: {}", path.string(), error.what()));
}

}  // namespace edgewise
