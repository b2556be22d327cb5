#include "survey/metrics/measured_startup.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "survey/metrics/pod_queries.h"

namespace edgewise {
namespace {

constexpr std::size_t most_rises_read = 12;

// A pod is counted once it has two samples, at the end of that step.
constexpr Seconds before_a_rise_s = 3 * use_step_s;

// By pod, of those whose every series begins after `new_from`.
std::map<std::string, double> cores_of_new_pods(std::vector<LabelledSeries> counters,
                                                UnixTime new_from, const StartupRange& startup) {
  std::map<std::pair<std::string, std::string>, double> by_container;
  std::set<std::string> old_pods;
  for (LabelledSeries& series : counters) {
    std::vector<CpuReading> readings;
    for (const auto& [time, cpu_s] : values_by_time(series)) {
      readings.push_back({time, cpu_s});
    }
    if (!readings.empty() && readings.front().time < new_from) {
      old_pods.insert(series.labels["pod"]);
    } else if (const auto cores = startup_cores(readings, startup)) {
      by_container[{series.labels["pod"], series.labels["container"]}] = *cores;
    }
  }
  std::map<std::string, double> by_pod;
  for (const auto& [container, cores] : by_container) {
    if (!old_pods.contains(container.first)) {
      by_pod[container.first] += cores;
    }
  }
  // Where no pod is old, it is the scrapes that have begun.
  return old_pods.empty() ? std::map<std::string, double>() : by_pod;
}

}  // namespace

std::optional<StartupRange> startup_range_of(const SurveyedWorkload& workload) {
  std::optional<StartupRange> range;
  for (const ClusterPod* pod : workload.now->pods) {
    // A pod that was unready for a while since shows that time, not its start.
    if (const Seconds startup_s = pod->startup_s.value_or(-1);
        startup_s >= 0 && startup_s <= 15 * minute_s) {
      range = {std::min(startup_s, range ? range->least_s : never),
               std::max(startup_s, range ? range->most_s : 0)};
    }
  }
  return range;
}

std::optional<StartupUse> fetch_startup_use(Prometheus& prometheus,
                                            const SurveyedWorkload& workload,
                                            const std::vector<UseStep>& steps,
                                            const Lookback& lookback) {
  const StartupRange startup = startup_range_of(workload).value_or(
      StartupRange{Service().startup_min_s, Service().startup_max_s});
  const Seconds after_s = std::ceil(startup.most_s) + 2 * use_step_s;
  const std::string query =
      fmt::format("{}[{}s]", cpu_counters(workload.kubernetes_namespace, workload.name),
                  std::lround(before_a_rise_s + after_s));
  std::map<std::string, double> by_pod;
  std::size_t read = 0;
  for (std::size_t at = steps.size(); at > 1 && read < most_rises_read; --at) {
    const UseStep& step = steps[at - 1];
    if (step.use.pods > steps[at - 2].use.pods && step.end + after_s <= lookback.end) {
      ++read;
      by_pod.merge(cores_of_new_pods(prometheus.instant(query, step.end + after_s),
                                     step.end - before_a_rise_s + use_step_s, startup));
    }
  }
  std::vector<double> cores;
  cores.reserve(by_pod.size());
  for (const auto& [pod, own] : by_pod) {
    cores.push_back(own);
  }
  if (cores.empty()) {
    return std::nullopt;
  }
  std::ranges::sort(cores);
  return StartupUse{(cores[(cores.size() - 1) / 2] + cores[cores.size() / 2]) / 2, cores.size()};
}

}  // namespace edgewise
