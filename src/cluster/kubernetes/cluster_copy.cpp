#include "cluster/kubernetes/cluster_copy.h"

#include <algorithm>

#include "cluster/prometheus/client.h"

namespace edgewise {
namespace {

template <typename Object>
std::vector<Object> parsed_items(const Json& items, Object (*parse)(const Json&)) {
  std::vector<Object> objects;
  std::ranges::transform(items, std::back_inserter(objects), parse);
  return objects;
}

}  // namespace

ClusterCopy::ClusterCopy(Kubernetes& kubernetes)
    : nodes(parsed_items(kubernetes.list("/api/v1/nodes"), node_from)),
      hpas(parsed_items(kubernetes.list(collection_path(hpa_kind, "")), hpa_from)),
      volumes(parsed_items(kubernetes.list("/api/v1/persistentvolumes"), volume_from)),
      budgets(parsed_items(kubernetes.list("/apis/policy/v1/poddisruptionbudgets"), budget_from)) {
  for (Json& object : kubernetes.list("/api/v1/pods")) {
    if (const std::string phase = text_of(object, {"status", "phase"});
        phase != "Succeeded" && phase != "Failed") {
      pods.push_back(pod_from(object));
      pod_objects.push_back(std::move(object));
    }
  }
  for (Json& object : kubernetes.list(collection_path(deployment_kind, ""))) {
    deployments.push_back(deployment_from(object));
    deployment_objects[deployments.back().changeable.full_name()] = std::move(object);
  }
  snapshot = Snapshot({views_of(nodes), views_of(pods), views_of(deployments), views_of(hpas),
                       views_of(volumes), views_of(budgets)},
                      time_now());
}

}  // namespace edgewise
