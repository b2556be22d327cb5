#pragma once

#include "cluster/kubernetes/cluster_copy.h"
#include "outputs/plan/plan_file.h"

namespace edgewise {

// What `apply` has left in a cluster, and whether a plan can run on top of that.

// Each tenant's CPU request now: the site file's, less what `apply` has taken away.
std::vector<Millicores> requests_in_force(const Site& site, const ClusterCopy& cluster);

// Whether `apply` has lowered a request, or changed an HPA of the operator's.
bool is_anything_applied(const ClusterCopy& cluster);

// Each is a clause. The first is for pods that have these `requests`.
std::vector<std::string> changes_to_pods(const StandalonePlan& plan,
                                         const std::vector<Millicores>& requests);
// Those, and the settings of an earlier plan that the controller would leave in force.
std::vector<std::string> changes_that_need_apply(const StandalonePlan& plan,
                                                 const ClusterCopy& cluster);

}  // namespace edgewise
