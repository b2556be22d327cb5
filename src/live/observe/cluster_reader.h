#pragma once

#include "cluster/kubernetes/client.h"
#include "cluster/kubernetes/listing.h"
#include "cluster/kubernetes/snapshot.h"

namespace edgewise {

// One call for each kind of object, and one more for every 2,000 of a kind.
class ClusterReader {
 public:
  explicit ClusterReader(const ClusterAccess& access) : kubernetes_(access, timeout_s) {}

  // Each throws std::runtime_error, of which a fault in the credentials is an InputError. A
  // snapshot points into the reader, until that reads again.
  Snapshot read(bool with_budgets);
  std::unordered_map<std::string, double> pod_cores();  // by NAMESPACE/NAME

  Kubernetes& kubernetes() { return kubernetes_; }

 private:
  static constexpr Seconds timeout_s = 10;

  Kubernetes kubernetes_;
  Listing<ClusterNode> nodes_{node_from};
  Listing<ClusterPod> pods_{pod_from};
  Listing<ClusterDeployment> deployments_{deployment_from};
  Listing<ClusterHpa> hpas_{hpa_from};
  Listing<ClusterVolume> volumes_{volume_from};
  Listing<ClusterBudget> budgets_{budget_from};
};

}  // namespace edgewise
