#include "live/observe/cluster_reader.h"

#include <fmt/format.h>

#include "cluster/prometheus/client.h"

namespace edgewise {

// Nodes are read first, so a pod that was bound before a cordon that shows here is listed too.
Snapshot ClusterReader::read(bool with_budgets) try {
  const UnixTime now = time_now();
  ClusterObjects objects;
  objects.nodes = nodes_.update(kubernetes_, "/api/v1/nodes");
  objects.deployments = deployments_.update(kubernetes_, collection_path(deployment_kind, ""));
  objects.hpas = hpas_.update(kubernetes_, collection_path(hpa_kind, ""));
  objects.pods =
      pods_.update(kubernetes_, "/api/v1/pods?fieldSelector=" +
                                    url_encoded("status.phase!=Succeeded,status.phase!=Failed"));
  objects.volumes = volumes_.update(kubernetes_, "/api/v1/persistentvolumes");
  if (with_budgets) {
    objects.budgets = budgets_.update(kubernetes_, "/apis/policy/v1/poddisruptionbudgets");
  }
  return {std::move(objects), now};
} catch (const Json::exception& error) {
  throw std::runtime_error(fmt::format("an object cannot be read: {}", error.what()));
}

std::unordered_map<std::string, double> ClusterReader::pod_cores() {
  constexpr Seconds fresh_s = 5 * minute_s;
  return pod_cores_at(kubernetes_, "/apis/metrics.k8s.io/v1beta1/pods", time_now() - fresh_s);
}

}  // namespace edgewise
