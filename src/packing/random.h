#pragma once

#include <cstddef>
#include <random>

namespace edgewise::packing {

using Random = std::mt19937_64;

// From 0 to below `count`, which is under 2^32. The standard's distributions differ between
// libraries.
inline std::size_t random_below(std::size_t count, Random& random) {
  return ((random() >> 32) * count) >> 32;
}

}  // namespace edgewise::packing
