#include "cluster/keep_on.h"

#include <fmt/format.h>

#include "cluster/objects.h"

namespace edgewise {
namespace {

Views<ClusterNode> nodes_that_reach(const ClusterVolume& volume, const Views<ClusterNode>& nodes) {
  Views<ClusterNode> reaching;
  for (const ClusterNode* node : nodes) {
    if (selects_node(volume.node_selector, node->name, node->labels)) {
      reaching.push_back(node);
    }
  }
  return reaching;
}

std::string why_it_holds_its_node(const ClusterPod& pod, const std::set<std::string>& local_claims,
                                  const Views<ClusterBudget>& budgets) {
  if (pod.is_per_node || !pod.why_it_cannot_move.empty()) {
    return pod.why_it_cannot_move;
  }
  for (const std::string& claim : pod.claims) {
    if (local_claims.contains(claim)) {
      return fmt::format("the pod {} has a local volume", pod.full_name());
    }
  }
  // A Deployment's pod can be replaced before it is evicted; another's cannot.
  if (!pod.deployment.empty()) {
    return "";
  }
  for (const ClusterBudget* budget : budgets) {
    if (!budget->allows_an_eviction && budget->kubernetes_namespace == pod.kubernetes_namespace &&
        selects(part_of(budget->spec, "selector"), pod.labels)) {
      return fmt::format("the budget {} allows no eviction of {}", budget->name, pod.full_name());
    }
  }
  return "";
}

}  // namespace

std::map<std::string, std::set<std::string>> reasons_to_keep_on(
    const Views<ClusterNode>& nodes, const Views<ClusterPod>& pods,
    const Views<ClusterVolume>& volumes, const Views<ClusterBudget>& budgets) {
  std::map<std::string, std::set<std::string>> reasons;
  for (const ClusterNode* node : nodes) {
    reasons[node->name] = node->reasons_to_keep_on;
  }
  // A volume on a node's own disk keeps that node on, whether or not a pod has it mounted.
  std::set<std::string> local_claims;
  for (const ClusterVolume* volume : volumes) {
    if (const Views<ClusterNode> holders = nodes_that_reach(*volume, nodes); holders.size() == 1) {
      reasons[holders.front()->name].insert("it has the local volume " + volume->name);
    } else if (volume->is_on_a_disk_of_a_node) {
      local_claims.insert(volume->claim);
    }
  }
  for (const ClusterPod* pod : pods) {
    if (std::string reason = why_it_holds_its_node(*pod, local_claims, budgets); !reason.empty()) {
      reasons[pod->node].insert(std::move(reason));
    }
  }
  return reasons;
}

}  // namespace edgewise
