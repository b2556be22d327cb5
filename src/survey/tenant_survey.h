#pragma once

#include <optional>
#include <string>
#include <vector>

#include "survey/draft/site_draft.h"
#include "survey/metrics/measured_use.h"
#include "survey/metrics/presets.h"

namespace edgewise {

// Where a Deployment's demand is: in a file, or in Prometheus.
struct DemandOrigin {
  DraftItem keys;     // of its `demand`
  std::string query;  // empty for a file
  std::optional<PresetQueries> preset;
};

// The share of the requests that took at most some time.
struct LatencyBucket {
  std::string label;  // its `le`, as Prometheus writes it
  Seconds latency_s = 0;
  double share = 0;
};

// What Prometheus shows of a tenant. It may show nothing.
struct TenantSurvey {
  std::optional<ServiceEstimate> service;
  std::string why_no_service = "no Prometheus was asked";
  std::optional<double> main_container_share;
  std::optional<double> busy_pod_cores;  // the 95th percentile of a pod's use
  std::string replicas_query;  // for a tenant that another tool scales; empty if none has data
  std::optional<double> most_replicas;  // by that
  // These are of the end of the history, which is what a plan replays.
  std::vector<LatencyBucket> buckets;  // quickest first
  std::optional<Seconds> mean_latency_s;
  std::optional<double> mean_replicas;
};

TenantSurvey survey_tenant(Prometheus& prometheus, const SurveyedWorkload& workload,
                           const DemandOrigin& origin, const Lookback& lookback);

}  // namespace edgewise
