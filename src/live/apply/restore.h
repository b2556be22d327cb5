#pragma once

#include <string>
#include <vector>

#include "cluster/kubernetes/cluster_copy.h"
#include "live/apply/step_runner.h"

namespace edgewise {

struct Restoration {
  std::vector<std::string> restored;
  std::vector<std::string> kept;  // fields that their owner has changed since
  std::vector<std::string> left;  // each with the reason
  std::vector<std::string> warnings;
};

// Undoes all that the annotations in the cluster record, servers first. It needs no plan. It takes
// the Lease, and throws std::runtime_error if a running controller keeps that.
Restoration restore_cluster(const ClusterAccess& access, const LiveOptions& options,
                            const ProgressLine& progress);

}  // namespace edgewise
