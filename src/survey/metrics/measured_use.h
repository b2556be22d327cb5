#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "calibration/regression.h"
#include "survey/metrics/lookback.h"
#include "survey/objects/inventory.h"

namespace edgewise {

// What Prometheus saw of CPU and memory.

inline constexpr Seconds use_block_s = 10 * minute_s;

struct UseQueries {
  std::string rate;
  std::string cores;
  std::string pods;  // may be empty; the fixed part of the CPU is then that of all pods together
};

struct UseStep {
  UnixTime end = 0;
  UsePoint use;
  bool is_steady = true;  // no pod came or went at about this time
};

using ValuesOfBlocks = std::map<UnixTime, UsePoint>;  // by when each starts

// At the times at which every query has a value. Throws ValueError if one has none at all, or
// several series.
std::vector<UseStep> fetch_use(Prometheus& prometheus, const UseQueries& queries,
                               const Lookback& lookback);
std::vector<UsePoint> use_in_blocks(const std::vector<UseStep>& steps);
ValuesOfBlocks use_by_block(const std::vector<UseStep>& steps);

// Raises each pod's requests to what it used in the last hour of the fitted window, where that was
// more. For a workload that is younger, it is the hour before now.
void count_measured_use(Prometheus& prometheus, UnixTime fitted_end, UnixTime now,
                        std::vector<ClusterPod>& pods);

}  // namespace edgewise
