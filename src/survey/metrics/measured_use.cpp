#include "survey/metrics/measured_use.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "io/text_table.h"

namespace edgewise {
namespace {

constexpr Seconds use_step_s = 2 * minute_s;  // the window of the queries' rates

using ValuesByTime = std::map<UnixTime, double>;

ValuesByTime values_by_time(const LabelledSeries& series) {
  ValuesByTime values;
  for (std::size_t at = 0; at < series.times.size(); ++at) {
    if (series.values[at]) {
      values[series.times[at]] = *series.values[at];
    }
  }
  return values;
}

QueryRange range_of(const Lookback& lookback, Seconds step_s = use_step_s) {
  return range_before(lookback.end, lookback.length_s, step_s);
}

ValuesByTime fetch_one(Prometheus& prometheus, const std::string& query, const Lookback& lookback) {
  const auto all = prometheus.range(query, range_of(lookback));
  if (all.size() > 1) {
    throw ValueError(fmt::format("the query {} gives {} series; put sum(...) around it",
                                 on_one_line(query), all.size()));
  }
  return all.empty() ? ValuesByTime() : values_by_time(all.front());
}

ValuesByTime fetch_needed(Prometheus& prometheus, const std::string& query,
                          const Lookback& lookback) {
  ValuesByTime values = fetch_one(prometheus, query, lookback);
  if (values.empty()) {
    throw ValueError(fmt::format("Prometheus has no data from {} to {} for the query {}",
                                 format_timestamp(lookback.end - lookback.length_s),
                                 format_timestamp(lookback.end), on_one_line(query)));
  }
  return values;
}

// An `instance` is the name with a port.
const LabelledSeries* series_of_node(const std::vector<LabelledSeries>& all,
                                     const std::string& node) {
  const auto found = std::ranges::find_if(all, [&](const LabelledSeries& series) {
    return std::ranges::any_of(series.labels, [&](const auto& label) {
      return label.second == node || label.second.starts_with(node + ':');
    });
  });
  return found == all.end() ? nullptr : &*found;
}

}  // namespace

QueryRange coarse_range_of(const Lookback& lookback) {
  constexpr double probes = 200;
  const Seconds step_s = std::ceil(lookback.length_s / probes / minute_s) * minute_s;
  const UnixTime last = std::floor(lookback.end);
  return {last - step_s * std::max(0.0, std::floor(lookback.length_s / step_s - 1)), last, step_s};
}

bool has_data(Prometheus& prometheus, const std::string& query, const Lookback& lookback) {
  return !prometheus.range(query, coarse_range_of(lookback)).empty();
}

std::vector<UsePoint> fetch_use(Prometheus& prometheus, const UseQueries& queries,
                                const Lookback& lookback) {
  const ValuesByTime rates = fetch_needed(prometheus, queries.rate, lookback);
  const ValuesByTime cores = fetch_needed(prometheus, queries.cores, lookback);
  const ValuesByTime pods =
      queries.pods.empty() ? ValuesByTime() : fetch_needed(prometheus, queries.pods, lookback);
  // Samples are averaged in blocks, because queries with different rate windows would otherwise
  // flatten the fitted slope.
  std::map<double, std::vector<UsePoint>> blocks;
  // The first rate of a new counter covers only part of its window.
  for (const auto& [time, rate] : rates | std::views::drop(1)) {
    if (cores.contains(time) && (pods.empty() || pods.contains(time))) {
      blocks[std::floor(time / use_block_s)].push_back(
          {rate, pods.empty() ? 1 : pods.at(time), cores.at(time)});
    }
  }
  std::vector<UsePoint> points;
  for (const auto& [block, samples] : blocks) {
    UsePoint& mean = points.emplace_back();
    const auto count = static_cast<double>(samples.size());
    for (const UsePoint& sample : samples) {
      mean = {mean.rate + sample.rate / count, mean.pods + sample.pods / count,
              mean.cores + sample.cores / count};
    }
  }
  return points;
}

std::optional<double> fetch_mean(Prometheus& prometheus, const std::string& query,
                                 const Lookback& lookback) {
  const ValuesByTime values = fetch_one(prometheus, query, lookback);
  double sum = 0;
  for (const auto& [time, value] : values) {
    sum += value;
  }
  return values.empty() ? std::nullopt : std::optional(sum / static_cast<double>(values.size()));
}

std::optional<double> fetch_quantile(Prometheus& prometheus, const std::string& query,
                                     const Lookback& lookback, double quantile) {
  // A series for each pod would otherwise make a reply past the limit.
  constexpr double most_steps = 2500;
  const Seconds step_s = use_step_s * std::ceil(lookback.length_s / use_step_s / most_steps);
  std::vector<double> samples;
  for (const LabelledSeries& series : prometheus.range(query, range_of(lookback, step_s))) {
    for (const auto& [time, value] : values_by_time(series)) {
      samples.push_back(value);
    }
  }
  if (samples.empty()) {
    return std::nullopt;
  }
  const auto at =
      samples.begin() + std::llround(std::ceil(quantile * static_cast<double>(samples.size() - 1)));
  std::ranges::nth_element(samples, at);
  return *at;
}

void count_measured_use(Prometheus& prometheus, UnixTime now, std::vector<ClusterPod>& pods) {
  const auto by_pod = [&](const char* function, const char* metric) {
    constexpr double largest = 1e15;
    std::map<std::pair<std::string, std::string>, double> values;
    const std::string query = fmt::format(
        R"(sum by (namespace, pod) (max by (namespace, pod, container) ({}({}{{container!="",container!="POD"}}[1h]))))",
        function, metric);
    for (LabelledSeries& series : prometheus.instant(query, now)) {
      for (const auto& value : series.values) {
        values[{series.labels["namespace"], series.labels["pod"]}] =
            std::clamp(value.value_or(0), 0.0, largest);
      }
    }
    return values;
  };
  auto cores = by_pod("rate", "container_cpu_usage_seconds_total");
  auto bytes = by_pod("max_over_time", "container_memory_working_set_bytes");
  for (ClusterPod& pod : pods) {
    const std::pair name(pod.kubernetes_namespace, pod.name);
    pod.requests.cpu = std::max<Millicores>(pod.requests.cpu, std::llround(1e3 * cores[name]));
    pod.requests.memory = std::max<Bytes>(pod.requests.memory, std::llround(bytes[name]));
  }
}

std::map<std::string, std::vector<PowerPoint>> fetch_power(Prometheus& prometheus,
                                                           const std::string& watts_query,
                                                           const std::vector<ClusterNode>& nodes,
                                                           const Lookback& lookback) {
  const QueryRange range = range_of(lookback, use_block_s);
  const auto watts = prometheus.range(watts_query, range);
  const auto cores = prometheus.range(
      R"(sum by (node, instance) (rate(container_cpu_usage_seconds_total{container!="",container!="POD"}[2m])))",
      range);
  std::map<std::string, std::vector<PowerPoint>> points;
  for (const ClusterNode& node : nodes) {
    const LabelledSeries* drawn = series_of_node(watts, node.name);
    const LabelledSeries* used = series_of_node(cores, node.name);
    if (!drawn || !used) {
      continue;
    }
    const ValuesByTime busy = values_by_time(*used);
    for (const auto& [time, power] : values_by_time(*drawn)) {
      if (busy.contains(time)) {
        points[node.name].push_back({busy.at(time) / to_cores(node.allocatable.cpu), power});
      }
    }
  }
  return points;
}

}  // namespace edgewise
