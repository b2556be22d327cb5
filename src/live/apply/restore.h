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

struct RestoreOptions {
  bool is_for_servers_only = false;
  // The controller's Deployment, in the Lease's namespace. It is deleted only once nothing is left,
  // so that after a failure the site still has a controller.
  std::string controller_to_stop;
};

// Undoes all that the annotations in the cluster record, servers first. It needs no plan. It takes
// the Lease, and throws std::runtime_error if a running controller keeps that.
Restoration restore_cluster(const ClusterAccess& access, const LiveOptions& options,
                            const RestoreOptions& scope, const ProgressLine& progress);

}  // namespace edgewise
