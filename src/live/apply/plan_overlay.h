#pragma once

#include "cluster/kubernetes/cluster_copy.h"
#include "live/apply/steps.h"
#include "outputs/plan/plan_file.h"

namespace edgewise {

// What a plan would change in the cluster as it is now.
struct PlanOverlays {
  std::map<std::string, Overlay> by_deployment;  // as NAMESPACE/NAME; any other gets an empty one
  std::vector<std::string> refusals;             // each names the object, the cause and the remedy
  std::vector<std::string> warnings;
};

// It has the server dry-run a pod of each new template, and changes nothing.
PlanOverlays overlays_of(const StandalonePlan& plan, const ClusterCopy& cluster,
                         Kubernetes& kubernetes);

}  // namespace edgewise
