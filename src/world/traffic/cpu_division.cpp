#include "world/traffic/cpu_division.h"

#include <array>

namespace edgewise {

void CpuDivision::divide(double cores, Millicores burstable_requests, std::span<CpuClaim> claims) {
  std::array parents{CpuClaim{{QosClass::burstable, cpu_weight(burstable_requests)}},
                     CpuClaim{{QosClass::best_effort, cpu_weight(0)}}};
  for (CpuClaim& claim : claims) {
    if (claim.cgroup.qos == QosClass::guaranteed) {
      siblings_.push_back(&claim);
    } else {
      parents[claim.cgroup.qos == QosClass::burstable ? 0 : 1].wanted_cores += claim.wanted_cores;
    }
  }
  for (CpuClaim& parent : parents) {
    siblings_.push_back(&parent);
  }
  divide_among_siblings(cores);

  for (const CpuClaim& parent : parents) {
    for (CpuClaim& claim : claims) {
      if (claim.cgroup.qos == parent.cgroup.qos) {
        siblings_.push_back(&claim);
      }
    }
    divide_among_siblings(parent.granted_cores);
  }
}

void CpuDivision::divide_among_siblings(double cores) {
  double weight = 0;
  for (const CpuClaim* claim : siblings_) {
    weight += claim->cgroup.weight;
  }
  // One that wants no more than its share gets what it wants, which raises the others' shares.
  const auto settle_if_content = [&](CpuClaim* claim) {
    if (claim->wanted_cores * weight > cores * claim->cgroup.weight) {
      return false;
    }
    claim->granted_cores = claim->wanted_cores;
    cores = std::max(0.0, cores - claim->wanted_cores);
    weight -= claim->cgroup.weight;
    return true;
  };
  while (std::erase_if(siblings_, settle_if_content) > 0) {
  }
  for (CpuClaim* claim : siblings_) {
    claim->granted_cores = cores / weight * claim->cgroup.weight;
  }
  siblings_.clear();
}

}  // namespace edgewise
