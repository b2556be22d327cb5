#pragma once

#include <string>
#include <vector>

#include "cluster/kubeconfig.h"
#include "live/options.h"

namespace edgewise {

struct Restoration {
  std::vector<std::string> restored;
  std::vector<std::string> left;  // each with the reason
  std::vector<std::string> warnings;
};

// Undoes all that the annotations in the cluster record, servers first. It needs no plan. It takes
// the Lease, and throws std::runtime_error if a running controller keeps that.
Restoration restore_cluster(const ClusterAccess& access, const LiveOptions& options);

}  // namespace edgewise
