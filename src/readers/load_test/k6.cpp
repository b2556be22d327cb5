#include "readers/load_test/k6.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "readers/log/json_line.h"
#include "readers/table/time_column.h"

namespace edgewise {
namespace {

bool is_read_from_k6(std::string_view metric, bool has_wanted_tag) {
  return (metric == "http_req_duration" && has_wanted_tag) || metric == "vus";
}

class K6Run {
 public:
  void add(const K6Point& point) {
    constexpr double largest = 1e12;
    if (std::isnan(point.value) || point.value < 0 || point.value > largest) {
      throw ValueError(
          fmt::format("a value of {} is missing or out of range; correct it", point.metric));
    }
    if (requests_.size() + users_by_second_.size() == most_table_rows) {
      throw ValueError(
          fmt::format("past the limit of {} requests; give a shorter test", most_table_rows));
    }
    if (point.metric == "vus") {
      users_by_second_[std::floor(point.time)] = point.value;
    } else {
      // k6 stamps a request with its end.
      requests_.push_back(
          {.start_s = point.time, .latency_s = point.value / 1e3, .failed = point.failed});
      has_fractions_ = has_fractions_ || point.time != std::floor(point.time);
    }
  }

  std::vector<LoadStage> stages() {
    if (requests_.empty()) {
      throw ValueError(
          "it has no http_req_duration; give the whole output of a test over HTTP, and check any "
          "--column");
    }
    if (!has_fractions_) {
      return stages_by_second();
    }
    for (TimedRequest& request : requests_) {
      request.start_s -= request.latency_s;
    }
    return {stage_of(std::move(requests_))};
  }

 private:
  // Whole seconds do not show which requests overlapped. There is a stage for each number of users.
  std::vector<LoadStage> stages_by_second() const {
    std::map<UnixTime, LoadSlice> seconds;
    for (const auto& [second, latency_s, failed] : requests_) {
      seconds[second] += failed ? LoadSlice{.busy_s = latency_s, .failed = 1}
                                : LoadSlice{.busy_s = latency_s,
                                            .answered = 1,
                                            .latency_sum_s = latency_s,
                                            .unqueued = 1,
                                            .unqueued_sum_s = latency_s,
                                            .unqueued_squares = latency_s * latency_s};
    }
    // The test ran for only a part of its first and last seconds.
    UnixTime before = seconds.begin()->first - 1;
    if (constexpr std::size_t enough_without_ends = 5; seconds.size() >= enough_without_ends) {
      before = seconds.begin()->first;
      seconds.erase(seconds.begin());
      seconds.erase(std::prev(seconds.end()));
    }
    std::map<double, std::vector<LoadSlice>> by_users;
    for (auto& [second, slice] : seconds) {
      slice.length_s = second - std::exchange(before, second);
      const auto later = users_by_second_.upper_bound(second);
      by_users[later == users_by_second_.begin() ? 0 : std::prev(later)->second].push_back(slice);
    }
    std::vector<LoadStage> stages;
    for (const auto& [users, parts] : by_users) {
      for (LoadSlice& slice : stages.emplace_back(stage_of_seconds(parts)).slices) {
        slice.busy_s = std::min(slice.busy_s, slice.length_s);
      }
    }
    return stages;
  }

  std::vector<TimedRequest> requests_;
  std::map<UnixTime, double> users_by_second_;
  bool has_fractions_ = false;
};

}  // namespace

LoadStage stage_of_seconds(const std::vector<LoadSlice>& seconds) {
  constexpr std::size_t most_slices = 20;
  LoadStage stage{.slices = std::vector<LoadSlice>(std::min(seconds.size(), most_slices))};
  for (std::size_t second = 0; second < seconds.size(); ++second) {
    stage.slices[second * stage.slices.size() / seconds.size()] += seconds[second];
  }
  return stage;
}

std::vector<LoadStage> stages_from_k6_table(TableLayout layout, const std::string& name) {
  const Table& table = *layout.table;
  const std::size_t metric = *layout.find({"metricname"});
  const auto status = layout.find({"status"});
  std::erase_if(layout.rows, [&](std::size_t row) {
    bool has_name = name.empty();
    for (std::size_t column = 0; column < table.width(row) && !has_name; ++column) {
      has_name = table.cell(row, column) == name;
    }
    return !is_read_from_k6(table.cell(row, metric), has_name);
  });
  K6Run run;
  if (!layout.rows.empty()) {
    const auto times = read_instants(layout.times(), {});
    const auto values = read_numbers(layout.column(*layout.find({"metricvalue"})));
    for (std::size_t at = 0; at < times.size(); ++at) {
      const std::string_view code = status ? table.cell(layout.rows[at], *status) : "";
      run.add({table.cell(layout.rows[at], metric), times[at], values[at],
               code.starts_with('0') || code >= "400"});
    }
  }
  return run.stages();
}

std::vector<LoadStage> stages_from_k6_json(TextStream& stream, const std::string& name) {
  LogClock clock{Notation()};
  const RequestFilter all("");
  JsonLineReader reader(clock, all);
  if (stream.head().find("\"Point\"") == std::string_view::npos) {
    throw ValueError(
        "JSON without k6's points, which a summary lacks; give the output of `k6 run --out "
        "json=FILE`");
  }
  const std::string quoted_name = name.empty() ? "" : fmt::format("\"{}\"", name);
  K6Run run;
  stream.for_each_run_of_lines([&](std::string_view lines) {
    while (!lines.empty()) {
      const std::string_view line = take_line(lines);
      const auto point = reader.read_k6_point(line);
      if (point &&
          is_read_from_k6(point->metric, line.find(quoted_name) != std::string_view::npos)) {
        run.add(*point);
      }
    }
  });
  return run.stages();
}

}  // namespace edgewise
