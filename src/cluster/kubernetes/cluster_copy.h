#pragma once

#include "cluster/kubernetes/client.h"
#include "cluster/kubernetes/snapshot.h"

namespace edgewise {

// A cluster's objects, read once. The snapshot points into it, so it may be moved but not copied.
struct ClusterCopy {
  explicit ClusterCopy(Kubernetes& kubernetes);
  ClusterCopy(ClusterCopy&&) = default;

  std::vector<ClusterNode> nodes;
  std::vector<ClusterPod> pods;  // that have not finished
  std::vector<ClusterDeployment> deployments;
  std::vector<ClusterHpa> hpas;
  std::vector<ClusterVolume> volumes;
  std::vector<ClusterBudget> budgets;
  Snapshot snapshot;

  std::vector<Json> pod_objects;                   // in the order of `pods`
  std::map<std::string, Json> deployment_objects;  // by NAMESPACE/NAME
};

}  // namespace edgewise
