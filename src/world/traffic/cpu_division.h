#pragma once

#include <span>
#include <vector>

#include "model/cgroups.h"

namespace edgewise {

// A pod's place in the tree of cgroups.
struct Cgroup {
  QosClass qos = QosClass::burstable;
  double weight = 1;
};

inline Cgroup cgroup_of(const PodSize& pod) {
  return {qos_class_of(pod), cpu_weight(pod.cpu_request)};
}

// What the pod adds to the request by which the kubelet weights the Burstable pods' parent.
inline Millicores burstable_request(const PodSize& pod) {
  return qos_class_of(pod) == QosClass::burstable ? pod.cpu_request : 0;
}

struct CpuClaim {
  Cgroup cgroup;
  double wanted_cores = 0;
  double granted_cores = 0;
};

// Divides a server's CPU as the kernel does: first between each Guaranteed pod and the two parents
// of the others, and then within each parent. At both levels it goes by weight. None gets more than
// it wants, and what that leaves is divided again.
class CpuDivision {
 public:
  // `burstable_requests` are those of all Burstable pods on the server, busy or not.
  void divide(double cores, Millicores burstable_requests, std::span<CpuClaim> claims);

 private:
  void divide_in_class(double cores, QosClass qos, std::span<CpuClaim> claims,
                       std::span<CpuClaim> beside);

  std::vector<CpuClaim> siblings_;
};

}  // namespace edgewise
