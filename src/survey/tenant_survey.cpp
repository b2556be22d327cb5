#include "survey/tenant_survey.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "survey/metrics/pod_queries.h"

namespace edgewise {
namespace {

constexpr double held_out_share = 0.3;

std::vector<LatencyBucket> fetch_buckets(Prometheus& prometheus, const std::string& query,
                                         UnixTime end, double units_a_second) {
  std::vector<LatencyBucket> buckets;
  double all = 0;
  for (LabelledSeries& series : prometheus.instant(query, end)) {
    const std::string& label = series.labels["le"];
    const double rate = series.values.empty() ? 0 : series.values.front().value_or(0);
    if (label == "+Inf") {
      all = rate;
    } else if (!label.empty() && label.find_first_not_of("0123456789.e+") == std::string::npos) {
      // A history that spans the upgrade to Prometheus 3 has both le="1" and le="1.0".
      const Seconds latency_s = std::atof(label.c_str()) / units_a_second;
      const auto same = std::ranges::find(buckets, latency_s, &LatencyBucket::latency_s);
      (same != buckets.end() ? *same : buckets.emplace_back(LatencyBucket{label, latency_s}))
          .share += rate;
    }
  }
  if (all <= 0) {
    return {};
  }
  for (LatencyBucket& bucket : buckets) {
    bucket.share = std::clamp(bucket.share / all, 0.0, 1.0);
  }
  std::ranges::sort(buckets, {}, &LatencyBucket::latency_s);
  return buckets;
}

// Without kube-state-metrics the pods are counted. None is a true zero while others are seen.
void find_replica_history(Prometheus& prometheus, const SurveyedWorkload& workload,
                          const Lookback& lookback, TenantSurvey& survey) {
  const std::string& space = workload.kubernetes_namespace;
  const std::string asked =
      fmt::format(R"(max(kube_deployment_spec_replicas{{namespace="{}",deployment="{}"}}))", space,
                  workload.name);
  const std::string counted = pods_query(space, workload.name);
  if (!workload.deployment.is_null() && has_data(prometheus, asked, lookback)) {
    survey.replicas_query = asked;
  } else if (has_data(prometheus, counted, lookback)) {
    survey.replicas_query = fmt::format(
        R"({} or 0 * count(container_cpu_usage_seconds_total{{namespace="{}"}}))", counted, space);
  } else {
    return;
  }
  survey.most_replicas = fetch_quantile(prometheus, survey.replicas_query, lookback, 1);
}

}  // namespace

TenantSurvey survey_tenant(Prometheus& prometheus, const SurveyedWorkload& workload,
                           const DemandOrigin& origin, const Lookback& lookback) {
  const std::string& space = workload.kubernetes_namespace;
  const UseQueries queries{origin.query, cpu_query(space, workload.name),
                           pods_query(space, workload.name)};
  TenantSurvey survey{.why_no_service = "its demand is not in Prometheus"};
  survey.busy_pod_cores =
      fetch_quantile(prometheus, cpu_by_pod_query(space, workload.name), lookback, 0.95);
  if (!workload.other_scaler.empty()) {
    find_replica_history(prometheus, workload, lookback, survey);
  }
  if (workload.containers.size() > 1) {
    const auto whole = fetch_mean(prometheus, queries.cores, lookback);
    const auto main = fetch_mean(
        prometheus, cpu_query(space, workload.name, workload.containers.front().name), lookback);
    if (whole > 0 && main) {
      survey.main_container_share = *main / *whole;
    }
  }
  if (origin.query.empty()) {
    return survey;
  }
  Lookback recent = lookback;
  try {
    const std::vector<UsePoint> points = fetch_use(prometheus, queries, lookback);
    survey.service = regress_cpu(points);
    // Prometheus may hold less than was asked for.
    recent.length_s = std::min(lookback.length_s, static_cast<double>(points.size()) * use_block_s);
  } catch (const ValueError& error) {
    survey.why_no_service = error.what();
  }
  recent.length_s = std::ceil(held_out_share * recent.length_s / minute_s) * minute_s;
  survey.mean_replicas = fetch_mean(prometheus, queries.pods, recent);
  if (origin.preset) {
    const PresetQueries& preset = *origin.preset;
    const std::string window = format_duration(recent.length_s);
    survey.mean_latency_s = prometheus.value(preset.latency(window), recent.end);
    survey.buckets = fetch_buckets(prometheus, preset.buckets(window), recent.end,
                                   preset.preset().histogram_units_a_second);
  }
  return survey;
}

}  // namespace edgewise
