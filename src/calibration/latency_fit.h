#pragma once

#include <optional>

#include "calibration/estimate.h"
#include "calibration/load_levels.h"
#include "calibration/pod_setting.h"

namespace edgewise {

// Adds what latency shows to an estimate from CPU use: the values with which the replay's pods give
// production's latencies at each load. Of those that the history does not contradict, it takes the
// least concurrency, then the largest cvs. Throws ValueError if there are
// too few requests.
ServiceEstimate fit_latency(ServiceEstimate from_cpu, const LatencyHistory& history,
                            const PodSetting& setting);

struct LatencyCheck {
  std::vector<Seconds> edges_s;
  Latencies predicted;
  Latencies observed;
};

// The estimate at the loads and counts of pods in a history. Nothing if that has no request.
std::optional<LatencyCheck> check_latency(const ServiceEstimate& estimate,
                                          const LatencyHistory& history, const PodSetting& setting);

}  // namespace edgewise
