#pragma once

#include "packing/placement/placement.h"

namespace edgewise::packing {

// TDACP's third stage, as we reconstruct it. In rounds, from the highest peak down, each group of
// workloads merges with the first later one whose Pearson correlation with it is at most
// `threshold`, if their sum fits a server. The groups are then packed by their peaks.
Placement place_by_correlation(const Loads& loads, double threshold, const Apart& apart);

}  // namespace edgewise::packing
