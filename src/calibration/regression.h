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
// cannot separate the two parts, all CPU is attributed to requests, with a warning, unless the idle
// part is known from before. Throws ValueError if no request or no CPU is seen.
ServiceEstimate regress_cpu(const std::vector<UsePoint>& points,
                            std::optional<double> known_idle_cores = std::nullopt);

}  // namespace edgewise
