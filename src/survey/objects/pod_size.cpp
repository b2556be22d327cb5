#include "survey/objects/pod_size.h"

#include <algorithm>
#include <cmath>

namespace edgewise {
namespace {

// The most that a site file takes. No server has more, so a higher limit is none.
constexpr Millicores highest_cpu_limit = 10'000'000;

// One container without a limit leaves the pod without one, unless it has its own.
std::optional<Millicores> whole_pods_limit(const SurveyedWorkload& workload) {
  if (const auto own = amount_of(part_of(workload.pod_spec, {"resources", "limits"}), "cpu", 1e3);
      own > 0) {
    return own;
  }
  Millicores sum = 0;
  for (const ClusterContainer& container : workload.containers) {
    if (!container.cpu_limit) {
      return std::nullopt;
    }
    sum = std::min(sum + *container.cpu_limit, largest_amount);
  }
  return sum;
}

// A site file refuses so few bytes as a slip of the unit.
Bytes at_least_a_mebibyte(Bytes memory) {
  return memory == 0 ? 0 : std::max<Bytes>(memory, 1 << 20);
}

}  // namespace

PodSize reservation_of(const ClusterPod& pod) {
  return {.cpu_request = std::min(pod.requests.cpu, highest_cpu_limit),
          .memory = at_least_a_mebibyte(pod.requests.memory),
          .extended = pod.requests.extended};
}

std::optional<Millicores> cpu_limit_of(const SurveyedWorkload& workload, double main_share) {
  std::optional<Millicores> limit = whole_pods_limit(workload);
  // Sidecars with no limit do not lift the main container's.
  if (const auto& main = workload.containers.front().cpu_limit; !limit && main) {
    limit = std::llround(static_cast<double>(std::min(*main, 2 * highest_cpu_limit)) / main_share);
  }
  return limit > highest_cpu_limit ? std::nullopt : limit;
}

}  // namespace edgewise
