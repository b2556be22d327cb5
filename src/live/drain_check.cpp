#include "live/drain_check.h"

#include <fmt/format.h>

namespace edgewise {

DrainCheck::DrainCheck(const Snapshot& snapshot, std::set<std::string> needing_no_place)
    : snapshot_(&snapshot),
      needing_no_place_(std::move(needing_no_place)),
      cluster_(snapshot.objects.nodes, snapshot.objects.pods, snapshot.objects.volumes),
      now_(cluster_.states()),
      all_on_(now_) {
  for (const ClusterNode* node : snapshot.objects.nodes) {
    if (node->is_switched) {
      all_on_[cluster_.index_of(node->name)].state = ServerState::on;
    }
  }
}

// Once a drain has begun, a surge's replacements are already made, and are watched instead.
std::vector<ClusterFit::Leaver> DrainCheck::leavers_of(const Snapshot::Node& node) const {
  std::vector<ClusterFit::Leaver> leavers;
  for (const ClusterPod* pod : node.pods) {
    const ClusterWorkload* workload = snapshot_->workload_of(*pod);
    if (workload == nullptr || pod->is_ending || needing_no_place_.contains(pod->owner)) {
      continue;
    }
    if (const bool surges = workload->can_surge(); !surges || !node.object->is_switched) {
      leavers.push_back({pod, surges});
    }
  }
  return leavers;
}

DrainCheck::Obstacle DrainCheck::obstacle_to(const Snapshot::Node& node) {
  for (const ClusterPod* pod : node.pods) {
    if (pod->runs_to_completion && !pod->is_ending) {
      return {fmt::format("it waits for the pod {} to finish", pod->full_name())};
    }
  }
  const std::vector<ClusterFit::Leaver> leavers = leavers_of(node);
  for (const auto& [pod, surges] : leavers) {
    const ClusterWorkload& workload = *snapshot_->workload_of(*pod);
    if (!surges && !node.object->is_switched && workload.ready() < workload.replicas()) {
      return {fmt::format("it has a pod of {}, which has others that are not ready", pod->owner)};
    }
  }
  const std::size_t index = cluster_.index_of(node.object->name);
  const ClusterPod* stranded = cluster_.stranded_pod(index, leavers, now_);
  if (stranded == nullptr) {
    return {};
  }
  return {
      fmt::format("the pod {} has no place on another server that is on", stranded->full_name()),
      !node.object->is_switched && cluster_.stranded_pod(index, leavers, all_on_) == nullptr};
}

}  // namespace edgewise
