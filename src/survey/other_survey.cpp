#include "survey/other_survey.h"

#include <algorithm>
#include <ranges>
#include <span>

#include "survey/metrics/pod_queries.h"

namespace edgewise {
namespace {

double sum_of_values(const ValuesByTime& values, UnixTime from = -never, UnixTime to = never) {
  double sum = 0;
  for (const auto& [time, value] : values) {
    sum += time >= from && time <= to ? value : 0;
  }
  return sum;
}

// cAdvisor counts a pod for as long as its rates last, so the CPU over that count keeps the total
// right even for a short one.
OtherWorkload measured_other(Prometheus& prometheus, OtherWorkload other,
                             const ValuesByTime& counts, const std::string& cores_query,
                             const Lookback& fitted) {
  other.most_pods = std::ranges::max(counts | std::views::values);
  const QueryRange range = range_of(fitted);
  const double pods = sum_of_values(counts, range.first, range.last);
  if (const ValuesByTime cores = fetch_one(prometheus, cores_query, fitted);
      pods > 0 && !cores.empty()) {
    other.cores = sum_of_values(cores) / pods;
  }
  // So that `plan` still gets an answer once the last run has left the history.
  other.count_query += " or vector(0)";
  return other;
}

// A workload at zero has no series, which differs from a gap in that cAdvisor then has others.
void add_zeros(Prometheus& prometheus, const Lookback& lookback, ValuesByTime& counts) {
  if (counts.empty()) {
    return;
  }
  const UnixTime first = counts.begin()->first;
  const double steps = (range_of(lookback).last - first) / use_step_s + 1;
  if (static_cast<double>(counts.size()) >= steps) {
    return;
  }
  for (const char* query :
       {"count(machine_cpu_cores)", "count(container_cpu_usage_seconds_total)"}) {
    const ValuesByTime seen = fetch_one(prometheus, query, lookback);
    for (const auto& [time, count] : seen) {
      counts.try_emplace(time, 0);
    }
    if (!seen.empty()) {
      return;
    }
  }
}

}  // namespace

// Each stretch of ten minutes has a least and a greatest count. If one's least is above another's
// greatest, the count has moved and stayed.
bool count_varied(const ValuesByTime& counts) {
  constexpr std::size_t steps_a_stretch = 5;
  std::vector<double> values;
  for (const auto& [time, count] : counts) {
    if (count > 0 || !values.empty()) {
      values.push_back(count);
    }
  }
  double highest_held = 0;
  double lowest_held = never;
  for (std::size_t first = 0; first + steps_a_stretch <= values.size(); ++first) {
    const auto [least, most] =
        std::ranges::minmax(std::span(values).subspan(first, steps_a_stretch));
    highest_held = std::max(highest_held, least);
    lowest_held = std::min(lowest_held, most);
  }
  // One that is mostly at zero has varied however briefly it ran.
  return highest_held > lowest_held || lowest_held == 0;
}

std::optional<OtherWorkload> survey_other(Prometheus& prometheus, const SurveyedWorkload& workload,
                                          const Lookback& whole, const Lookback& fitted) {
  const std::string& space = workload.kubernetes_namespace;
  std::string query = replicas_query(space, workload.name);
  ValuesByTime counts =
      workload.deployment.is_null() ? ValuesByTime() : fetch_one(prometheus, query, whole);
  if (counts.empty()) {
    query = pods_query(space, workload.name);
    counts = fetch_one(prometheus, query, whole);
    add_zeros(prometheus, whole, counts);
  }
  if (!count_varied(counts)) {
    return std::nullopt;
  }
  return measured_other(prometheus, {workload.name, &workload.new_pod, query, whole.length_s},
                        counts, cpu_query(space, workload.name), fitted);
}

std::optional<OtherWorkload> survey_other(Prometheus& prometheus, const SurveyedCronJob& cron_job,
                                          const Lookback& whole, const Lookback& fitted) {
  const std::string& space = cron_job.kubernetes_namespace;
  for (const std::string& query :
       {active_pods_query(space, cron_job.name), cron_pods_query(space, cron_job.name)}) {
    if (const ValuesByTime counts = fetch_one(prometheus, query, whole);
        sum_of_values(counts) > 0) {
      return measured_other(prometheus, {cron_job.name, &cron_job.new_pod, query, whole.length_s},
                            counts, cron_cpu_query(space, cron_job.name), fitted);
    }
  }
  return std::nullopt;
}

}  // namespace edgewise
