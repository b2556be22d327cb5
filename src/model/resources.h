#pragma once

#include <algorithm>
#include <cstdint>

#include "model/units.h"

namespace edgewise {

// What the scheduler counts: a server's capacity, or what pods reserve of it.
struct Resources {
  Millicores cpu = 0;
  Bytes memory = 0;
  std::int64_t pods = 0;

  Resources& operator+=(const Resources& more) {
    cpu += more.cpu;
    memory += more.memory;
    pods += more.pods;
    return *this;
  }
  Resources& operator-=(const Resources& less) {
    cpu -= less.cpu;
    memory -= less.memory;
    pods -= less.pods;
    return *this;
  }
  friend Resources operator-(Resources left, const Resources& right) { return left -= right; }
  bool operator==(const Resources&) const = default;

  bool holds(const Resources& pod) const {
    return pod.cpu <= cpu && pod.memory <= memory && pod.pods <= pods;
  }
  std::int64_t how_many(const Resources& pod) const {
    const std::int64_t by_memory = pod.memory > 0 ? memory / pod.memory : pods;
    return std::min({cpu / pod.cpu, by_memory, pods});
  }
};

}  // namespace edgewise
