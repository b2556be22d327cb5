#pragma once

#include <set>

#include "cluster/cluster_fit.h"
#include "cluster/snapshot.h"

namespace edgewise {

// Whether the pods on a node could leave it, asked before any is touched.
class DrainCheck {
 public:
  // The pods of `needing_no_place`, by owner, are not replaced when a server goes.
  DrainCheck(const Snapshot& snapshot, std::set<std::string> needing_no_place);

  struct Obstacle {
    std::string why;  // empty if there is none
    bool more_servers_would_do = false;
  };
  Obstacle obstacle_to(const Snapshot::Node& node);

 private:
  std::vector<ClusterFit::Leaver> leavers_of(const Snapshot::Node& node) const;

  const Snapshot* snapshot_;
  std::set<std::string> needing_no_place_;
  ClusterFit cluster_;
  ClusterFit::States now_;
  ClusterFit::States all_on_;
};

}  // namespace edgewise
