#include "cluster/kubernetes/keep_on.h"

#include <fmt/format.h>

#include "cluster/kubernetes/cluster_fit.h"

namespace edgewise {

bool covers(const ClusterBudget& budget, const ClusterPod& pod) {
  return budget.kubernetes_namespace == pod.kubernetes_namespace &&
         selects(part_of(budget.spec, "selector"), pod.labels);
}

// A volume on a node's own disk keeps that node on, whether or not a pod has it mounted.
KeepOnRules::KeepOnRules(const Snapshot& snapshot) : snapshot_(&snapshot) {
  for (const ClusterVolume* volume : snapshot.objects.volumes) {
    Views<ClusterNode> holders;
    std::ranges::copy_if(snapshot.objects.nodes, std::back_inserter(holders),
                         [&](const ClusterNode* node) { return can_reach(*node, *volume); });
    const bool is_on_one_node = holders.size() == 1 && !volume->node_selectors.empty();
    if (is_on_one_node) {
      local_volumes_[holders.front()->name].insert(volume->name);
    }
    if (is_on_one_node || volume->is_on_a_disk_of_a_node) {
      local_claims_.insert(volume->claim);
    }
  }
}

std::string KeepOnRules::why_it_is_never_evicted(const ClusterPod& pod) const {
  if (pod.runs_to_completion) {
    return "";
  }
  const ClusterWorkload* workload = snapshot_->workload_of(pod);
  if (workload == nullptr || !pod.why_it_cannot_move.empty()) {
    return pod.why_it_cannot_move;
  }
  if (std::ranges::any_of(
          pod.claims, [&](const std::string& claim) { return local_claims_.contains(claim); })) {
    return fmt::format("the pod {} has a local volume", pod.full_name());
  }
  if (const std::string volume = workload->data_lost_with(pod); !volume.empty()) {
    return fmt::format(
        "the pod {} has a local volume, the emptyDir or ephemeral volume {}, and is not marked "
        "safe to evict",
        pod.full_name(), volume);
  }
  const ClusterDeployment* deployment = workload->deployment;
  if (deployment && !deployment->new_pod.node.empty()) {
    return fmt::format("the pod {} names its node", pod.full_name());
  }
  if (deployment != nullptr && workload->has_unshared_volume &&
      workload->why_it_runs_once().empty()) {
    return fmt::format(
        "the pod {} shares a ReadWriteOnce volume with others, which is not modelled",
        pod.full_name());
  }
  if (deployment && !deployment->changeable.fault.empty()) {
    return fmt::format("{} {}", deployment->changeable.title(), deployment->changeable.fault);
  }
  return "";
}

std::string KeepOnRules::why_it_holds_its_node(const ClusterPod& pod) const {
  const ClusterWorkload* workload = snapshot_->workload_of(pod);
  if (std::string why = why_it_is_never_evicted(pod); !why.empty() || workload == nullptr ||
                                                      pod.runs_to_completion || pod.is_ending ||
                                                      workload->can_surge()) {
    return why;
  }
  if (workload->replicas() <= 1 && !pod.is_safe_to_evict) {
    return fmt::format("the pod {} is its workload's only one, and no other can start first",
                       pod.full_name());
  }
  for (const ClusterBudget* budget : snapshot_->objects.budgets) {
    if (!budget->allows_an_eviction && covers(*budget, pod)) {
      return fmt::format("the budget {} allows no eviction of {}", budget->name, pod.full_name());
    }
  }
  return "";
}

std::set<std::string> KeepOnRules::reasons_for(const Snapshot::Node& node) const {
  std::set<std::string> reasons = node.object->reasons_to_keep_on;
  if (const auto own = local_volumes_.find(node.object->name); own != local_volumes_.end()) {
    for (const std::string& volume : own->second) {
      reasons.insert("it has the local volume " + volume);
    }
  }
  for (const ClusterPod* pod : node.pods) {
    reasons.insert(why_it_holds_its_node(*pod));
  }
  reasons.erase("");
  return reasons;
}

}  // namespace edgewise
