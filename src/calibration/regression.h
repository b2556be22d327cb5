#pragma once

#include <vector>

#include "calibration/estimate.h"

namespace edgewise {

// A Deployment's mean load and CPU use over some minutes.
struct UsePoint {
  double rate = 0;  // requests a second
  double pods = 0;
  double cores = 0;
};

// Fits cores = cpu_per_request * rate + idle * pods to points in order of time. If the points
// cannot separate the two parts, all CPU is attributed to requests, with a warning. Throws
// ValueError if no request or no CPU is seen.
ServiceEstimate regress_cpu(const std::vector<UsePoint>& points);

struct PowerPoint {
  double busy = 0;  // the share of the server's CPU in use
  Watts watts = 0;
};

struct PowerLine {
  Watts idle = 0;
  Watts peak = 0;
  double highest_busy = 0;  // beyond this the line is extrapolated
};

// Nothing if the load varied too little to show a rising line.
std::optional<PowerLine> regress_power(const std::vector<PowerPoint>& points);

}  // namespace edgewise
