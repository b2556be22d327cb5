#pragma once

#include <cstdint>

#include "packing/placement/balance.h"

namespace edgewise::packing {

inline constexpr int tries_for_a_placement = 36;

// Places every workload where the cost rises least, and then makes this many random moves and swaps
// for each workload, keeping those that lower it.
Balance balance_on(const RiskFactors& factors, const Apart& apart, int servers, std::uint64_t seed,
                   int tries = tries_for_a_placement);

Placement place_by_soft_peak(const Loads& loads, int servers, const Apart& apart,
                             std::uint64_t seed);

}  // namespace edgewise::packing
