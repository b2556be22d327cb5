#pragma once

#include <map>
#include <unordered_map>

#include "cluster/kubernetes/core_objects.h"
#include "model/scheduling/fit.h"

namespace edgewise {

bool can_reach(const ClusterNode& node, const ClusterVolume& volume);

// A cluster's rules as a `Fit`. It points to the objects that it was made from.
class ClusterFit {
 public:
  using States = std::vector<ServerObservation>;  // in the order of the nodes

  // A pod that has no node takes no room, but can be asked about.
  ClusterFit(const Views<ClusterNode>& nodes, const Views<ClusterPod>& pods,
             const Views<ClusterVolume>& volumes);

  const Fit& fit() const { return *fit_; }
  std::size_t kind_of(const ClusterPod& pod) const { return kinds_.at(&pod); }
  std::size_t kinds() const { return examples_.size(); }
  const ClusterPod& example_of(std::size_t kind) const { return *examples_[kind]; }
  std::size_t index_of(const std::string& node) const { return nodes_.at(node); }

  // The cluster as it is. A node that is not Ready, or that edgewise has cordoned, takes no pods.
  const States& states() const { return states_; }

 private:
  std::map<std::string, std::size_t> nodes_;
  std::unordered_map<const ClusterPod*, std::size_t> kinds_;
  Views<ClusterPod> examples_;  // a pod of each kind
  std::optional<Fit> fit_;
  States states_;
};

}  // namespace edgewise
