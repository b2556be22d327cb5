#pragma once

#include <algorithm>
#include <cstdint>

#include "model/site.h"

namespace edgewise {

// How the kubelet and runc hand a pod's CPU request and limit to the kernel, under cgroup v2.

// A limit is a quota of CPU time in each such period.
inline constexpr Seconds cfs_period_s = 0.1;
// The kernel charges the quota at its ticks, which are 4 ms apart in most distributions. So a pod
// overruns it by half of that on average, and pays that back in the next period.
inline constexpr Seconds cfs_overrun_s = 0.002;

// The CPU time that the tenant's requests may use in a period. It is `never` if they cannot use
// more than the limit allows.
inline Seconds cfs_quota_s(const Tenant& tenant) {
  const Millicores most = tenant.most_cpu_for_requests();
  return most < tenant.burst_cpu() ? to_cores(most) * cfs_period_s : never;
}

// `cpu.weight`, from 1 to 10,000. Both steps round down, so it is 1 for every request up to 28m.
inline double cpu_weight(Millicores request) {
  constexpr std::int64_t most_shares = 262'144;
  const std::int64_t shares = std::clamp<std::int64_t>(request * 1024 / 1000, 2, most_shares);
  const std::int64_t weight = 1 + (shares - 2) * 9999 / (most_shares - 2);
  return static_cast<double>(weight);
}

// A Guaranteed pod's cgroup stands beside two parents, which hold all pods of the other classes.
enum class QosClass : std::uint8_t { guaranteed, burstable, best_effort };

inline QosClass qos_class_of(const PodSize& pod) {
  if (pod.guaranteed && pod.cpu_limit == pod.cpu_request) {
    return QosClass::guaranteed;
  }
  const bool asks_for_nothing = pod.cpu_request == 0 && pod.memory == 0 && !pod.cpu_limit;
  return asks_for_nothing ? QosClass::best_effort : QosClass::burstable;
}

}  // namespace edgewise
