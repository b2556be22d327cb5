#pragma once

#include <cstdint>
#include <limits>

namespace edgewise::learning {

// Steele, Lea and Flood's SplitMix64. Its whole state is one word, so a checkpoint copies it.
class Random {
 public:
  using result_type = std::uint64_t;

  explicit Random(std::uint64_t state = 0) : state_(state) {}

  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return std::numeric_limits<result_type>::max(); }
  result_type operator()() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  double uniform() { return static_cast<double>((*this)() >> 11) * 0x1p-53; }
  int below(int count) { return static_cast<int>((*this)() % count); }
  Random split() { return Random((*this)()); }

 private:
  std::uint64_t state_;
};

}  // namespace edgewise::learning
