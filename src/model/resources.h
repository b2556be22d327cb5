#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>

#include "model/units.h"

namespace edgewise {

// What the scheduler counts, as a vector with an amount of each resource: a server's capacity, or
// what pods reserve of it. Every operation covers all of them, and a sum too large to hold stops at
// the largest amount.
struct Resources {
  Millicores cpu = 0;
  Bytes memory = 0;
  std::int64_t pods = 0;
  // All others by Kubernetes' name, such as nvidia.com/gpu. Zero amounts are left out.
  std::map<std::string, std::int64_t> extended;

  std::int64_t amount_of(const std::string& name) const;
  void set(const std::string& name, std::int64_t amount);

  Resources& operator+=(const Resources& more);
  Resources& operator-=(const Resources& less);
  friend Resources operator+(Resources left, const Resources& right) { return left += right; }
  friend Resources operator-(Resources left, const Resources& right) { return left -= right; }
  bool operator==(const Resources&) const = default;

  // Whether a pod fits beside what is `reserved`. As in the scheduler, a resource that the pod does
  // not ask for may be overdrawn.
  bool holds(const Resources& pod, const Resources& reserved) const {
    return pod.pods <= pods - reserved.pods && (pod.cpu == 0 || pod.cpu <= cpu - reserved.cpu) &&
           (pod.memory == 0 || pod.memory <= memory - reserved.memory) &&
           (pod.extended.empty() || how_many_by_extended(pod, reserved) > 0);
  }
  bool holds(const Resources& pod) const;

  // It is negative if more is reserved than there is.
  std::int64_t how_many(const Resources& pod, const Resources& reserved) const {
    std::int64_t most = pods - reserved.pods;
    most = pod.cpu > 0 ? std::min(most, (cpu - reserved.cpu) / pod.cpu) : most;
    most = pod.memory > 0 ? std::min(most, (memory - reserved.memory) / pod.memory) : most;
    return pod.extended.empty() ? most : std::min(most, how_many_by_extended(pod, reserved));
  }
  std::int64_t how_many(const Resources& pod) const;

 private:
  std::int64_t how_many_by_extended(const Resources& pod, const Resources& reserved) const;
};

// The larger amount of each resource.
Resources most_of_each(const Resources& left, const Resources& right);

}  // namespace edgewise
