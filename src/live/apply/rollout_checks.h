#pragma once

#include "cluster/kubernetes/cluster_copy.h"
#include "live/act/writer.h"
#include "live/apply/steps.h"

namespace edgewise {

// What can be known of a rollout before it starts.

// Has the server admit a pod of the Deployment with these requests, and store nothing.
WriteResult dry_run_pod(Kubernetes& kubernetes, const Json& deployment,
                        const ContainerRequests& requests);

// The first of the steps whose rollout would leave a pod with no place on the servers that are on.
// Null if there is none.
const Step* step_without_room(const std::vector<Step>& steps, const ClusterCopy& cluster);

}  // namespace edgewise
