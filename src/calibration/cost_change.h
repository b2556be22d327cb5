#pragma once

#include <optional>
#include <vector>

#include "calibration/regression.h"

namespace edgewise {

// A lasting step in what a request costs, as a release makes.
struct CostChange {
  std::size_t first = 0;  // of the points since
  double ratio = 1;       // of the cost since to that before
};

// The latest in points of ten minutes each, in order of time. `idle_cores` is what an idle pod is
// known to use: it shows a step that a scaler has hidden by keeping each pod as busy as before.
std::optional<CostChange> latest_cost_change(const std::vector<UsePoint>& points,
                                             std::optional<double> idle_cores);

}  // namespace edgewise
