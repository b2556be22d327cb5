#include "world/traffic/cpu_division.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace edgewise {
namespace {

// Water-filling: one that wants no more than its share gets what it wants, which raises the others'
// shares. Each round is a step of Newton's method towards the cores for a unit of weight.
void divide_among_siblings(double cores, std::span<CpuClaim> claims) {
  double weight = 0;
  for (const CpuClaim& claim : claims) {
    weight += claim.cgroup.weight;
  }
  double level = 0;
  double cores_left = cores;
  for (double before = never; weight > 0 && weight < before;) {
    level += cores_left / weight;
    before = std::exchange(weight, 0);
    cores_left = cores;
    for (const CpuClaim& claim : claims) {
      const double share = level * claim.cgroup.weight;
      cores_left -= std::min(claim.wanted_cores, share);
      // Its weight if it wants more. A branch would often be mispredicted, at every event.
      weight += std::max(0.0, std::copysign(claim.cgroup.weight, claim.wanted_cores - share));
    }
  }
  for (CpuClaim& claim : claims) {
    claim.granted_cores = std::min(claim.wanted_cores, level * claim.cgroup.weight);
  }
}

}  // namespace

void CpuDivision::divide(double cores, Millicores burstable_requests, std::span<CpuClaim> claims) {
  const auto qos_of = [](const CpuClaim& claim) { return claim.cgroup.qos; };
  if (std::ranges::adjacent_find(claims, std::not_equal_to{}, qos_of) == claims.end()) {
    divide_among_siblings(cores, claims);
    return;
  }
  std::array parents{CpuClaim{{QosClass::burstable, cpu_weight(burstable_requests)}},
                     CpuClaim{{QosClass::best_effort, cpu_weight(0)}}};
  for (const CpuClaim& claim : claims) {
    if (claim.cgroup.qos != QosClass::guaranteed) {
      parents[claim.cgroup.qos == QosClass::burstable ? 0 : 1].wanted_cores += claim.wanted_cores;
    }
  }
  divide_in_class(cores, QosClass::guaranteed, claims, parents);
  for (const CpuClaim& parent : parents) {
    divide_in_class(parent.granted_cores, parent.cgroup.qos, claims, {});
  }
}

void CpuDivision::divide_in_class(double cores, QosClass qos, std::span<CpuClaim> claims,
                                  std::span<CpuClaim> beside) {
  const auto is_in_class = [&](const CpuClaim& claim) { return claim.cgroup.qos == qos; };
  siblings_.assign(beside.begin(), beside.end());
  std::ranges::copy_if(claims, std::back_inserter(siblings_), is_in_class);
  divide_among_siblings(cores, siblings_);
  auto sibling = std::ranges::copy_n(siblings_.begin(), std::ssize(beside), beside.begin()).in;
  for (CpuClaim& claim : claims) {
    if (is_in_class(claim)) {
      claim = *sibling++;
    }
  }
}

}  // namespace edgewise
