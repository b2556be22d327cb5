#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "calibration/regression.h"
#include "cluster/prometheus/client.h"
#include "survey/objects/inventory.h"

namespace edgewise {

// What Prometheus saw of CPU, memory and power.

inline constexpr Seconds use_block_s = 10 * minute_s;

// The stretch of time that is looked at.
struct Lookback {
  UnixTime end = 0;
  Seconds length_s = 0;
};

// About 200 steps across the lookback, the last at its end. It is enough to see whether a series
// exists.
QueryRange coarse_range_of(const Lookback& lookback);
bool has_data(Prometheus& prometheus, const std::string& query, const Lookback& lookback);

struct UseQueries {
  std::string rate;
  std::string cores;
  std::string pods;  // may be empty; the fixed part of the CPU is then that of all pods together
};

// Means over each block, of the times at which every query has a value. Throws ValueError if one
// has none at all, or several series.
std::vector<UsePoint> fetch_use(Prometheus& prometheus, const UseQueries& queries,
                                const Lookback& lookback);

// The mean of a query that gives one series; nothing if it gives none.
std::optional<double> fetch_mean(Prometheus& prometheus, const std::string& query,
                                 const Lookback& lookback);

// Of all the samples of all of a query's series; nothing if there are none.
std::optional<double> fetch_quantile(Prometheus& prometheus, const std::string& query,
                                     const Lookback& lookback, double quantile);

// Raises each pod's requests to what it used in the last hour, where that was more.
void count_measured_use(Prometheus& prometheus, UnixTime now, std::vector<ClusterPod>& pods);

// By node. `watts_query` gives a series for each, with the node's name in a label.
std::map<std::string, std::vector<PowerPoint>> fetch_power(Prometheus& prometheus,
                                                           const std::string& watts_query,
                                                           const std::vector<ClusterNode>& nodes,
                                                           const Lookback& lookback);

}  // namespace edgewise
