#pragma once

#include "packing/placement/placement.h"

namespace edgewise::packing {

// First fit decreasing, with each workload as large as this quantile of its load: 1 for its peak.
Placement place_by_quantile(const Loads& loads, double quantile, const Apart& apart);

// Highest peak first, each onto the server whose peak then comes closest to full.
Placement place_by_best_fit(const Loads& loads, const Apart& apart);

}  // namespace edgewise::packing
