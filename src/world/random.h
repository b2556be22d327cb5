#pragma once

#include <cstdint>
#include <limits>
#include <string_view>

namespace edgewise {

enum class Purpose : std::uint8_t {
  arrival,
  cpu_time,
  routing,
  startup,
  cpu_noise,
  sample,
  io_wait
};

// Steele, Lea and Flood's SplitMix64. Starting a stream costs a few multiplications, so every
// tenant, interval and purpose has its own, and every policy meets the same requests.
class RandomStream {
 public:
  using result_type = std::uint64_t;

  RandomStream() = default;
  RandomStream(std::uint64_t key, std::uint64_t interval, Purpose purpose)
      : state_(mix(mix(key + interval * golden_gamma) + static_cast<std::uint64_t>(purpose))) {}

  // By name, so that a tenant keeps its requests when others are added or left out.
  static std::uint64_t key_of(std::uint64_t seed, std::string_view tenant) {
    std::uint64_t key = mix(seed + golden_gamma);
    for (const unsigned char letter : tenant) {
      key = mix(key + golden_gamma + letter);
    }
    return key;
  }

  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return std::numeric_limits<result_type>::max(); }
  result_type operator()() { return mix(state_ += golden_gamma); }

  double uniform() { return static_cast<double>((*this)() >> 11) * 0x1p-53; }

 private:
  static constexpr std::uint64_t golden_gamma = 0x9e3779b97f4a7c15;

  static constexpr std::uint64_t mix(std::uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  std::uint64_t state_ = 0;
};

}  // namespace edgewise
