#pragma once

#include "cluster/kubernetes/changeable.h"
#include "cluster/kubernetes/core_objects.h"

namespace edgewise {

// What edgewise needs of Deployments and HPAs.

struct ClusterDeployment {
  Changeable changeable;
  ClusterPod new_pod;          // as its template has it, before admission
  bool is_recreated = false;   // a rollout stops every old pod first
  bool forbids_surge = false;  // a rollout has no extra pod
  Json max_unavailable = "25%";
  bool has_old_pods = false;  // by its status, even if no new pod exists
  std::string scaling_tool;   // KEDA or Knative, if its labels or owner say so

  int replicas() const { return changeable.fields["replicas"]; }
  bool rolls_with_extra_pod() const { return !is_recreated && !forbids_surge; }
};

struct ClusterHpa {
  Changeable changeable;
  std::string target;           // as NAMESPACE/NAME; empty unless it is a Deployment or a Rollout
  std::size_t cpu_metrics = 0;  // before `run` changed it
  std::size_t cpu_metric_place = 0;
  Json other_metrics;
  std::string scaling_tool;
};

ClusterDeployment deployment_from(const Json& object);
ClusterHpa hpa_from(const Json& object);

// The pod that a Deployment's template gives.
Json pod_object_of(const Json& deployment);

// Checksums of the settings that a plan counts on, as the operator has them, by subject: `pod` and
// `hpa`. An image or a label makes no difference. Throws ValueError.
std::map<std::string, std::string> checksums_of(const Json& deployment, const ClusterHpa* hpa);

}  // namespace edgewise
