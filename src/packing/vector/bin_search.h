#pragma once

#include <cstdint>

#include "packing/vector/vector_packing.h"

namespace edgewise::packing {

// A few seconds. Work is counted, not timed, so that the answer depends on the seed alone.
inline constexpr std::int64_t usual_search_work = 150'000'000;

// Takes bins away from a valid packing, one at a time, until it has `enough` or the work is spent.
// The items of the bin that goes wait in a pool, and are traded against packed ones. An item gains
// weight while it waits, so those that are hard to place end up packed, and the easy ones are left
// to fill the gaps.
Placement search_fewer_bins(const VectorInstance& instance, Placement packing, int enough,
                            std::int64_t work, std::uint64_t seed);

}  // namespace edgewise::packing
