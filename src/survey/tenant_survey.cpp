#include "survey/tenant_survey.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "calibration/cost_change.h"
#include "survey/metrics/pod_queries.h"
#include "survey/objects/pod_size.h"

namespace edgewise {
namespace {

// Without kube-state-metrics the pods are counted. None is a true zero while others are seen.
void find_replica_history(Prometheus& prometheus, const SurveyedWorkload& workload,
                          const Lookback& lookback, TenantSurvey& survey) {
  const std::string& space = workload.kubernetes_namespace;
  const std::string asked = replicas_query(space, workload.name);
  const std::string counted = pods_query(space, workload.name);
  if (!workload.deployment.is_null() && has_data(prometheus, asked, lookback)) {
    survey.replicas_query = asked;
  } else if (has_data(prometheus, counted, lookback)) {
    survey.replicas_query = fmt::format("{} or 0 * {}", counted, containers_query(space));
  } else {
    return;
  }
  survey.most_replicas = fetch_quantile(prometheus, survey.replicas_query, lookback, 1);
}

double main_container_share(Prometheus& prometheus, const SurveyedWorkload& workload,
                            const Lookback& lookback) {
  if (workload.containers.size() == 1) {
    return 1;
  }
  const std::string& space = workload.kubernetes_namespace;
  const auto whole = fetch_mean(prometheus, cpu_query(space, workload.name), lookback);
  const auto main = fetch_mean(
      prometheus, cpu_query(space, workload.name, workload.containers.front().name), lookback);
  return whole > 0 && main ? std::clamp(*main / *whole, 0.01, 1.0) : 1;
}

// Rounded up to a whole Mi. Every step is asked for, as a sample of them could miss the peak.
std::optional<Bytes> peak_memory_of(Prometheus& prometheus, const SurveyedWorkload& workload,
                                    const Lookback& lookback) {
  constexpr double mebibyte = 0x1p20;
  const std::string query = peak_memory_query(workload.kubernetes_namespace, workload.name);
  double bytes = 0;
  for (const auto& [time, value] : fetch_one(prometheus, query, lookback)) {
    bytes = std::max(bytes, value);
  }
  if (bytes <= 0 || bytes > static_cast<double>(largest_amount)) {
    return std::nullopt;
  }
  return std::llround(mebibyte * std::ceil(bytes / mebibyte));
}

LatencyQueries latency_queries(const PresetQueries& preset, const std::string& window = "2m") {
  return {preset.latency(window), preset.buckets(window), preset.preset().histogram_units_a_second};
}

void observe_latency(Prometheus& prometheus, const PresetQueries& preset, const Lookback& lookback,
                     TenantSurvey& survey) {
  const LatencyQueries queries = latency_queries(preset, format_duration(lookback.length_s));
  survey.mean_latency_s = prometheus.value(queries.mean, lookback.end);
  survey.buckets = fetch_buckets(prometheus, queries, lookback.end);
}

std::optional<TenantSurvey::NewCost> new_cost_in(const std::vector<UseStep>& steps,
                                                 std::optional<double> idle_cores) {
  const auto change = latest_cost_change(use_in_blocks(steps), idle_cores);
  if (!change) {
    return std::nullopt;
  }
  // The first block may hold the rollout.
  const ValuesOfBlocks blocks = use_by_block(steps);
  const auto second = std::next(blocks.begin(), static_cast<std::ptrdiff_t>(change->first) + 1);
  return TenantSurvey::NewCost{second->first, change->ratio};
}

std::vector<UseStep> use_if_any(Prometheus& prometheus, const UseQueries& use,
                                const Lookback& lookback) try {
  return fetch_use(prometheus, use, lookback);
} catch (const ValueError&) {
  return {};  // it had no pod then
}

}  // namespace

TenantSurvey survey_tenant(Prometheus& prometheus, const SurveyedWorkload& workload,
                           const DemandOrigin& origin, const Lookback& whole,
                           const SurveyWindows& windows, PodSetting setting,
                           std::optional<double> known_idle_cores) {
  const std::string& space = workload.kubernetes_namespace;
  Lookback fitted = windows.fitted;
  const UseQueries use{origin.query, cpu_query(space, workload.name),
                       pods_query(space, workload.name)};
  TenantSurvey survey{.why_no_service = "its demand is not in Prometheus"};
  survey.busy_pod_cores =
      fetch_quantile(prometheus, cpu_by_pod_query(space, workload.name), fitted, 0.95);
  survey.peak_memory = peak_memory_of(prometheus, workload, fitted);
  survey.main_container_share = main_container_share(prometheus, workload, fitted);
  if (!workload.other_scaler.empty() || workload.is_changed_by_a_plan()) {
    find_replica_history(prometheus, workload, whole, survey);
  }
  if (origin.query.empty()) {
    return survey;
  }
  survey.mean_replicas = fetch_mean(prometheus, use.pods, fitted);
  survey.mean_rate = fetch_mean(prometheus, origin.query, fitted);
  std::vector<UseStep> steps;
  try {
    steps = fetch_use(prometheus, use, fitted);
    survey.new_cost = new_cost_in(steps, known_idle_cores);
  } catch (const ValueError& error) {
    survey.why_no_service = error.what();
  }
  if (const auto& cost = survey.new_cost) {
    fitted.length_s = std::ceil(fitted.end - cost->since);
    std::erase_if(steps, [&](const UseStep& step) { return step.end < cost->since; });
  }
  if (origin.preset) {
    observe_latency(prometheus, *origin.preset, fitted, survey);
  }
  if (steps.empty()) {
    return survey;
  }
  try {
    survey.service = regress_cpu(use_in_blocks(steps), known_idle_cores);
    survey.startup = fetch_startup_use(prometheus, workload, steps, fitted);
    const std::vector<UseStep> later = use_if_any(prometheus, use, windows.held_out);
    std::vector<UseStep> all = steps;
    all.insert(all.end(), later.begin(), later.end());
    survey.held_out_cost = new_cost_in(all, known_idle_cores);
    if (!survey.mean_latency_s) {
      return survey;
    }
    const LatencyQueries latency = latency_queries(*origin.preset);
    setting.cpu_limit = cpu_limit_of(workload, survey.main_container_share);
    survey.service =
        fit_latency(*survey.service, fetch_latency(prometheus, latency, steps, fitted), setting);
    survey.held_out = check_latency(
        *survey.service, fetch_latency(prometheus, latency, later, windows.held_out), setting);
  } catch (const ValueError& error) {
    (survey.service ? survey.why_no_latency : survey.why_no_service) = error.what();
  }
  return survey;
}

}  // namespace edgewise
