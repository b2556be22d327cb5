#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/site_draft.h"
#include "survey/measured_use.h"
#include "survey/presets.h"

namespace edgewise {

// Where a Deployment's demand is: in a file, or in Prometheus.
struct DemandOrigin {
  DraftItem keys;     // of its `demand`
  std::string query;  // empty for a file
  const Preset* preset = nullptr;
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
  // These are of the end of the history, which is what a plan replays.
  std::vector<LatencyBucket> buckets;  // quickest first
  std::optional<Seconds> mean_latency_s;
  std::optional<double> mean_replicas;
};

bool has_data(Prometheus& prometheus, const std::string& query, const Lookback& lookback);

TenantSurvey survey_tenant(Prometheus& prometheus, const ClusterDeployment& deployment,
                           const DemandOrigin& origin, const Lookback& lookback);

}  // namespace edgewise
