#pragma once

#include <cstddef>
#include <cstdint>
#include <random>

namespace edgewise::packing {

// Random choices for the searches, the same under every standard library.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  // For a count below 2^32.
  std::size_t below(std::size_t count) { return ((engine_() >> 32) * count) >> 32; }

 private:
  std::mt19937_64 engine_;
};

}  // namespace edgewise::packing
