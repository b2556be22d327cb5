#include "survey/tenant_survey.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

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
      buckets.push_back({label, std::atof(label.c_str()) / units_a_second, rate});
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

}  // namespace

bool has_data(Prometheus& prometheus, const std::string& query, const Lookback& lookback) {
  constexpr double probes = 200;
  const Seconds step_s = std::ceil(lookback.length_s / probes / minute_s) * minute_s;
  return !prometheus.range(query, range_before(lookback.end, lookback.length_s, step_s)).empty();
}

TenantSurvey survey_tenant(Prometheus& prometheus, const ClusterDeployment& deployment,
                           const DemandOrigin& origin, const Lookback& lookback) {
  const std::string& space = deployment.kubernetes_namespace;
  const UseQueries queries{origin.query, cpu_query(space, deployment.name),
                           pods_query(space, deployment.name)};
  TenantSurvey survey{.why_no_service = "its demand is not in Prometheus"};
  if (deployment.containers.size() > 1) {
    const auto whole = fetch_mean(prometheus, queries.cores, lookback);
    const auto main =
        fetch_mean(prometheus,
                   cpu_query(space, deployment.name, deployment.containers.front().name), lookback);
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
    const PresetQueries preset(*origin.preset, deployment);
    const std::string window = format_duration(recent.length_s);
    survey.mean_latency_s = prometheus.value(preset.latency(window), recent.end);
    survey.buckets = fetch_buckets(prometheus, preset.buckets(window), recent.end,
                                   origin.preset->histogram_units_a_second);
  }
  return survey;
}

}  // namespace edgewise
