#pragma once

#include <optional>
#include <string>
#include <vector>

#include "calibration/latency_fit.h"
#include "survey/draft/site_draft.h"
#include "survey/metrics/measured_latency.h"
#include "survey/metrics/measured_startup.h"
#include "survey/metrics/presets.h"

namespace edgewise {

// Where a Deployment's demand is: in a file, or in Prometheus.
struct DemandOrigin {
  DraftItem keys;     // of its `demand`
  std::string query;  // empty for a file
  std::optional<PresetQueries> preset;
  std::optional<Lookback> span;  // that the file covers, or that the query is asked for
  bool is_given = false;         // by a flag, for this tenant alone
};

// What Prometheus shows of a tenant, in the fitted window unless it says otherwise. It may show
// nothing.
struct TenantSurvey {
  std::optional<ServiceEstimate> service;
  std::string why_no_service = "no Prometheus was asked";
  std::string why_no_latency = "no latency histogram is known";  // if `service` has no io_wait
  struct NewCost {
    UnixTime since = 0;
    double ratio = 1;
  };
  std::optional<NewCost> new_cost;       // if so, `service` and its latency are of the time since
  std::optional<NewCost> held_out_cost;  // only for a warning
  std::optional<StartupUse> startup;
  double main_container_share = 1;
  std::optional<double> busy_pod_cores;  // the 95th percentile of a pod's use
  std::optional<Bytes> peak_memory;      // of one pod
  std::string replicas_query;  // if another tool or a plan scales it; empty if none has data
  std::optional<double> most_replicas;  // by that, in the whole history, which is all replayed
  std::vector<LatencyBucket> buckets;   // quickest first
  std::optional<Seconds> mean_latency_s;
  std::optional<double> mean_replicas;
  std::optional<double> mean_rate;
  std::optional<LatencyCheck> held_out;  // no other value depends on it
};

// The limit in `setting` is filled in here, as it depends on what the sidecars use.
TenantSurvey survey_tenant(Prometheus& prometheus, const SurveyedWorkload& workload,
                           const DemandOrigin& origin, const Lookback& whole,
                           const SurveyWindows& windows, PodSetting setting,
                           std::optional<double> known_idle_cores);

}  // namespace edgewise
