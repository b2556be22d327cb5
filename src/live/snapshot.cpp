#include "live/snapshot.h"

#include <fmt/format.h>

#include <algorithm>

#include "cluster/prometheus.h"

namespace edgewise {

int Snapshot::Deployment::replicas() const {
  const int asked = object->scalable.setting.least;
  return hpa && asked > 0 ? std::clamp(asked, hpa->setting.least, hpa->setting.most) : asked;
}

bool Snapshot::Deployment::is_rolling_out() const {
  return std::ranges::adjacent_find(pods, std::not_equal_to{}, &ClusterPod::template_hash) !=
         pods.end();
}

int Snapshot::Deployment::ready_outside(const std::string& node) const {
  return static_cast<int>(std::ranges::count_if(
      pods, [&](const ClusterPod* pod) { return pod->is_ready && pod->node != node; }));
}

Snapshot ClusterReader::read(bool with_reasons) try {
  return read_lists(with_reasons);
} catch (const Json::exception& error) {
  throw std::runtime_error(fmt::format("an object cannot be read: {}", error.what()));
}

// Nodes are read first, so a pod that was bound before a cordon that shows here is listed too.
Snapshot ClusterReader::read_lists(bool with_reasons) {
  Snapshot snapshot{.time = time_now()};
  const Views<ClusterNode> nodes = nodes_.update(kubernetes_.get("/api/v1/nodes"));
  for (const ClusterNode* node : nodes) {
    snapshot.nodes[node->name].object = node;
  }
  for (const LiveDeployment* deployment :
       deployments_.update(kubernetes_.get("/apis/apps/v1/deployments"))) {
    snapshot.deployments[deployment->scalable.deployment].object = deployment;
  }
  for (const Scalable* hpa :
       hpas_.update(kubernetes_.get("/apis/autoscaling/v2/horizontalpodautoscalers"))) {
    if (snapshot.deployments.contains(hpa->deployment)) {
      snapshot.deployments[hpa->deployment].hpa = hpa;
    }
  }
  const Views<ClusterPod> pods = pods_.update(kubernetes_.get(
      "/api/v1/pods?fieldSelector=" + url_encoded("status.phase!=Succeeded,status.phase!=Failed")));
  for (const ClusterPod* pod : pods) {
    if (const auto node = snapshot.nodes.find(pod->node); node != snapshot.nodes.end()) {
      node->second.pods.push_back(pod);
    } else if (pod->node.empty() && !pod->is_ending && !pod->is_per_node) {
      snapshot.unscheduled.push_back(pod);
    }
    if (const auto owner = snapshot.deployments.find(pod->owner);
        owner != snapshot.deployments.end() && !pod->is_ending) {
      owner->second.pods.push_back(pod);
    }
  }
  if (with_reasons) {
    auto reasons = reasons_to_keep_on(
        nodes, pods, volumes_.update(kubernetes_.get("/api/v1/persistentvolumes")),
        budgets_.update(kubernetes_.get("/apis/policy/v1/poddisruptionbudgets")));
    for (auto& [name, node] : snapshot.nodes) {
      node.reasons_to_keep_on = std::move(reasons[name]);
    }
  }
  return snapshot;
}

std::unordered_map<std::string, double> ClusterReader::pod_cores() {
  constexpr Seconds fresh_s = 5 * minute_s;
  return pod_cores_in(kubernetes_.get("/apis/metrics.k8s.io/v1beta1/pods"), time_now() - fresh_s);
}

}  // namespace edgewise
