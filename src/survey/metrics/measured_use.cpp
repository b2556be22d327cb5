#include "survey/metrics/measured_use.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

namespace edgewise {
namespace {

// A pod is counted from before it is ready until up to a step after it is gone, and may take
// another step to warm up.
bool is_count_steady(const ValuesByTime& pods, UnixTime time) {
  return std::all_of(pods.lower_bound(time - 2 * use_step_s), pods.upper_bound(time + use_step_s),
                     [&](const auto& other) { return other.second == pods.at(time); });
}

std::string without_last_part(const std::string& name) {
  return name.substr(0, name.rfind('-'));
}

// What pods used at some time. For one that did not exist then, its workload's busiest stands in.
class UseByPod {
 public:
  explicit UseByPod(std::vector<LabelledSeries> all) {
    constexpr double largest = 1e15;
    for (LabelledSeries& series : all) {
      const double use =
          series.values.empty() ? 0 : std::clamp(series.values.front().value_or(0), 0.0, largest);
      std::string name = series.labels["namespace"] + '/' + series.labels["pod"];
      for (auto& by_name : by_parts_dropped_) {
        by_name[name] = std::max(by_name[name], use);
        name = without_last_part(name);
      }
    }
  }

  // A DaemonSet adds one generated part to its name, and a Deployment two.
  std::optional<double> of(const ClusterPod& pod) const {
    const std::size_t generated =
        pod.template_hash.empty() ? static_cast<std::size_t>(pod.is_per_node) : 2;
    std::string name = pod.full_name();
    for (std::size_t dropped = 0; dropped <= generated; ++dropped) {
      if (const auto& by_name = by_parts_dropped_[dropped]; by_name.contains(name)) {
        return by_name.at(name);
      }
      name = without_last_part(name);
    }
    return std::nullopt;
  }

 private:
  std::array<std::map<std::string, double>, 3> by_parts_dropped_;
};

}  // namespace

std::vector<UseStep> fetch_use(Prometheus& prometheus, const UseQueries& queries,
                               const Lookback& lookback) {
  const ValuesByTime rates = fetch_needed(prometheus, queries.rate, lookback);
  const ValuesByTime cores = fetch_needed(prometheus, queries.cores, lookback);
  const ValuesByTime pods =
      queries.pods.empty() ? ValuesByTime() : fetch_needed(prometheus, queries.pods, lookback);
  std::vector<UseStep> steps;
  // The first rate of a new counter covers only part of its window.
  for (const auto& [time, rate] : rates | std::views::drop(1)) {
    if (cores.contains(time) && (pods.empty() || pods.contains(time))) {
      steps.push_back({.end = time,
                       .use = {rate, pods.empty() ? 1 : pods.at(time), cores.at(time)},
                       .is_steady = pods.empty() || is_count_steady(pods, time)});
    }
  }
  return steps;
}

// Steps are averaged in blocks, because queries with different rate windows would otherwise flatten
// the fitted slope. A pod's start would be taken for the CPU of the requests that caused it.
ValuesOfBlocks use_by_block(const std::vector<UseStep>& steps) {
  const auto steady = static_cast<double>(std::ranges::count(steps, true, &UseStep::is_steady));
  const bool takes_all = steady < least_steady_share * static_cast<double>(steps.size());
  std::map<double, std::vector<UsePoint>> blocks;
  for (const UseStep& step : steps) {
    if (step.is_steady || takes_all) {
      blocks[std::floor(step.end / use_block_s)].push_back(step.use);
    }
  }
  ValuesOfBlocks points;
  for (const auto& [block, samples] : blocks) {
    UsePoint& mean = points[block * use_block_s];
    const auto count = static_cast<double>(samples.size());
    for (const UsePoint& sample : samples) {
      mean = {mean.rate + sample.rate / count, mean.pods + sample.pods / count,
              mean.cores + sample.cores / count};
    }
  }
  return points;
}

std::vector<UsePoint> use_in_blocks(const std::vector<UseStep>& steps) {
  std::vector<UsePoint> points;
  std::ranges::copy(use_by_block(steps) | std::views::values, std::back_inserter(points));
  return points;
}

void count_measured_use(Prometheus& prometheus, UnixTime fitted_end, UnixTime now,
                        std::vector<ClusterPod>& pods) {
  const auto measure = [&](const char* function, const char* metric) {
    const std::string query = fmt::format(
        R"(sum by (namespace, pod) (max by (namespace, pod, container) ({}({}{{container!="",container!="POD"}}[1h]))))",
        function, metric);
    const UseByPod then(prometheus.instant(query, fitted_end));
    const UseByPod latest(prometheus.instant(query, now));
    return [then, latest](const ClusterPod& pod) {
      return then.of(pod).value_or(latest.of(pod).value_or(0));
    };
  };
  const auto cores_of = measure("rate", "container_cpu_usage_seconds_total");
  const auto bytes_of = measure("max_over_time", "container_memory_working_set_bytes");
  for (ClusterPod& pod : pods) {
    pod.requests.cpu = std::max<Millicores>(pod.requests.cpu, std::llround(1e3 * cores_of(pod)));
    pod.requests.memory = std::max<Bytes>(pod.requests.memory, std::llround(bytes_of(pod)));
  }
}

}  // namespace edgewise
