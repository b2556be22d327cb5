#pragma once

#include <map>
#include <set>
#include <string>

#include "cluster/kubernetes/snapshot.h"

namespace edgewise {

// What keeps nodes on for as long as the cluster's settings stay as they are. `init` and `run`
// share these rules, so that a plan never counts on a server that the controller would refuse.
class KeepOnRules {
 public:
  explicit KeepOnRules(const Snapshot& snapshot);

  // Each gives a reason, or nothing. A pod that runs to completion is no reason: it only delays a
  // drain.
  std::string why_it_is_never_evicted(const ClusterPod& pod) const;
  // As above, or because it is its workload's only pod, or a PodDisruptionBudget protects it.
  std::string why_it_holds_its_node(const ClusterPod& pod) const;
  std::set<std::string> reasons_for(const Snapshot::Node& node) const;

 private:
  const Snapshot* snapshot_;
  std::map<std::string, std::set<std::string>> local_volumes_;  // by the one node that reaches them
  std::set<std::string> local_claims_;
};

bool covers(const ClusterBudget& budget, const ClusterPod& pod);

}  // namespace edgewise
