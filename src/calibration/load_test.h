#pragma once

#include <optional>
#include <vector>

#include "calibration/estimate.h"

namespace edgewise {

// Totals over some seconds of a load test. Failed requests are counted only in `failed`.
struct LoadSlice {
  Seconds length_s = 0;
  Seconds busy_s = 0;  // with a request under way, or a bound on that
  double answered = 0;
  double failed = 0;
  Seconds latency_sum_s = 0;
  // Totals of the requests that arrived while no other was under way. If the load tool does not
  // show each request, these are totals of all requests.
  double unqueued = 0;
  Seconds unqueued_sum_s = 0;
  double unqueued_squares = 0;

  LoadSlice& operator+=(const LoadSlice& more);
};

// A part of the test that ran at one load.
struct LoadStage {
  std::vector<LoadSlice> slices;
  bool shows_each_request = false;
};

struct TimedRequest {
  Seconds start_s = 0;
  Seconds latency_s = 0;
  bool failed = false;
};

LoadStage stage_of(std::vector<TimedRequest> requests);

// What the load was sent to.
struct LoadTarget {
  int pods = 1;
  double cores = 1;                  // the most that one pod can use
  std::optional<double> used_cores;  // by all pods together, while the heaviest stage ran
};

// The lightest stage shows how long a request takes, and the heaviest how much of that is CPU.
// Throws ValueError if too few requests were answered.
ServiceEstimate estimate_from_load(const std::vector<LoadStage>& stages, const LoadTarget& target);

}  // namespace edgewise
