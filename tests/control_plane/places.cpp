// places KUBECONFIG: prints, for each pod that has no node, the nodes that the model would give it.
#include <fmt/format.h>

#include "cluster/kubernetes/cluster_copy.h"
#include "cluster/kubernetes/cluster_fit.h"

int main(int count, char** arguments) try {
  using namespace edgewise;
  if (count != 2) {
    throw std::runtime_error("usage: places KUBECONFIG");
  }
  Kubernetes kubernetes(read_kubeconfig(arguments[1], ""));
  const ClusterCopy copy(kubernetes);
  const ClusterObjects& objects = copy.snapshot.objects;
  const ClusterFit cluster(objects.nodes, objects.pods, objects.volumes);
  Json places = Json::object();
  for (const ClusterPod* pod : copy.snapshot.unscheduled) {
    Json& own = places[pod->full_name()] = Json::array();
    for (const std::size_t node : cluster.fit().places(cluster.kind_of(*pod), cluster.states())) {
      own.push_back(objects.nodes[node]->name);
    }
  }
  fmt::print("{}\n", places.dump());
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
