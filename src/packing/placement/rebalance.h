#pragma once

#include <cstdint>

#include "packing/placement/placement.h"

namespace edgewise::packing {

struct Rebalancing {
  int servers = 0;      // as many as a placement from scratch would take
  double overload = 0;  // the target
  int most_moves = 0;
  std::uint64_t seed = 1;
};

// Improves `start` by soft-peak's cost. It empties as many servers as the moves allow while the
// result stays about as safe as a placement from scratch, or else opens servers and relieves the
// fullest. Servers keep their numbers. Placing an `unplaced` workload is no move. Conflicting
// workloads that share a server are parted first, as far as the moves allow.
Placement rebalance(const Loads& loads, const Placement& start, const Apart& apart,
                    const Rebalancing& options);

int count_moves(const Placement& from, const Placement& to);

}  // namespace edgewise::packing
