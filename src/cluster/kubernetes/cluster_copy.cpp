#include "cluster/kubernetes/cluster_copy.h"

#include <algorithm>

#include "cluster/prometheus/client.h"

namespace edgewise {
namespace {

template <typename Digest>
std::vector<Digest> digests_of(const Json& items, Digest (*digest)(const Json&)) {
  std::vector<Digest> digests;
  std::ranges::transform(items, std::back_inserter(digests), digest);
  return digests;
}

}  // namespace

ClusterCopy::ClusterCopy(Kubernetes& kubernetes)
    : nodes(digests_of(kubernetes.list("/api/v1/nodes"), node_from)),
      hpas(digests_of(kubernetes.list(collection_path(hpa_kind, "")), hpa_from)),
      volumes(digests_of(kubernetes.list("/api/v1/persistentvolumes"), volume_from)),
      budgets(digests_of(kubernetes.list("/apis/policy/v1/poddisruptionbudgets"), budget_from)) {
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
