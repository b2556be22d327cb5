#include "live/drain.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace edgewise {
namespace {

bool must_leave(const ClusterPod* pod) {
  return !pod->is_per_node;
}

// Gives why it was refused, or nothing.
std::optional<std::string> evict(Writer& writer, const ClusterPod& pod) {
  const Writer::Result result = writer.create(
      fmt::format("/api/v1/namespaces/{}/pods/{}/eviction", pod.kubernetes_namespace, pod.name),
      {{"apiVersion", "policy/v1"},
       {"kind", "Eviction"},
       {"metadata", {{"name", pod.name}}},
       {"deleteOptions", {{"preconditions", {{"uid", pod.uid}}}}}});
  if (result.ok() || result.status == 404) {
    return std::nullopt;
  }
  return fmt::format("the eviction of {} is refused ({})", pod.full_name(), result.message);
}

void evict_all(Writer& writer, const Snapshot::Node& node, DrainProgress& progress) {
  std::optional<std::string> refusal;
  for (const ClusterPod* pod : node.pods) {
    if (!must_leave(pod) || pod->is_ending) {
      continue;
    }
    if (auto why = evict(writer, *pod)) {
      refusal = std::move(why);
    } else if (progress.floors.contains(pod->owner)) {
      --progress.floors[pod->owner];
    }
  }
  progress.waits_for = refusal.value_or("its pods are stopping");
}

}  // namespace

int pods_on(const Snapshot::Deployment& deployment, const std::string& node) {
  return static_cast<int>(std::ranges::count(deployment.pods, node, &ClusterPod::node));
}

ReplicaCounts replicas_to_keep(const Snapshot& snapshot, const Snapshot::Node& node) {
  ReplicaCounts counts;
  for (const ClusterPod* pod : node.pods) {
    if (const auto owner = snapshot.deployments.find(pod->owner);
        owner != snapshot.deployments.end() && owner->second.object->may_run_twice) {
      counts[owner->first] = owner->second.replicas();
    }
  }
  return counts;
}

std::optional<std::string> why_drain_cannot_end(const Snapshot& snapshot,
                                                const Snapshot::Node& node, UnixTime began) {
  for (const ClusterPod* pod : snapshot.unscheduled) {
    if (pod->created >= std::floor(began) && snapshot.time - pod->created > scheduling_patience_s) {
      return fmt::format("the pod {} has no place elsewhere", pod->full_name());
    }
  }
  for (const ClusterPod* pod : node.pods) {
    if (must_leave(pod) && pod->created > began + 1) {
      return fmt::format("the pod {} came to it in spite of the cordon", pod->full_name());
    }
  }
  return std::nullopt;
}

DrainProgress advance_drain(Writer& writer, const Snapshot& snapshot, const Snapshot::Node& node,
                            const ReplicaCounts& needs, UnixTime began) {
  const std::string& name = node.object->name;
  DrainProgress progress;
  for (const auto& [owner, needed] : needs) {
    const auto deployment = snapshot.deployments.find(owner);
    const int leaving =
        deployment == snapshot.deployments.end() ? 0 : pods_on(deployment->second, name);
    if (leaving == 0) {
      continue;
    }
    progress.floors[owner] = needed + leaving;
    if (const int ready = deployment->second.ready_outside(name); ready < needed) {
      progress.waits_for = fmt::format("{} has {} of the {} pods that it needs ready elsewhere",
                                       owner, ready, needed);
    }
  }
  if (!progress.waits_for.empty()) {
    return progress;
  }
  if (std::ranges::any_of(node.pods, must_leave)) {
    evict_all(writer, node, progress);
    std::erase_if(progress.floors,
                  [&](const auto& floor) { return floor.second == needs.at(floor.first); });
    return progress;
  }
  for (const ClusterPod* pod : snapshot.unscheduled) {
    // Kubernetes stamps pods in whole seconds.
    if (pod->created >= std::floor(began)) {
      progress.waits_for = fmt::format("the pod {} has no place", pod->full_name());
    }
  }
  return progress;
}

}  // namespace edgewise
