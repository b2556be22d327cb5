#pragma once

#include <string>
#include <vector>

#include "calibration/load_levels.h"
#include "survey/metrics/measured_use.h"

namespace edgewise {

// What Prometheus saw of how long requests took.

struct LatencyQueries {
  std::string mean;           // in seconds
  std::string buckets;        // the rate up to each `le`; may be empty
  double units_a_second = 1;  // of `le`
};

// The share of the requests that took at most some time.
struct LatencyBucket {
  std::string label;  // its `le`, as Prometheus writes it
  Seconds latency_s = 0;
  double share = 0;
};

// Quickest first.
std::vector<LatencyBucket> fetch_buckets(Prometheus& prometheus, const LatencyQueries& queries,
                                         UnixTime time);

// Those of the steps whose latency is known. Throws ValueError if the mean has several series.
LatencyHistory fetch_latency(Prometheus& prometheus, const LatencyQueries& queries,
                             const std::vector<UseStep>& steps, const Lookback& lookback);

}  // namespace edgewise
