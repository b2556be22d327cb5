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

// Empty if the pod may go now.
std::string what_it_waits_for(const ClusterPod& pod, const ClusterWorkload& workload) {
  const int others_ready = workload.ready() - (pod.is_ready ? 1 : 0);
  const int needed = std::max(workload.replicas() - 1, pod.is_safe_to_evict ? 0 : 1);
  return others_ready >= needed ? ""
                                : fmt::format("{} has {} of the {} other pods that it needs ready",
                                              pod.owner, others_ready, needed);
}

void evict_all(Writer& writer, const Snapshot& snapshot, const Snapshot::Node& node,
               DrainProgress& progress) {
  progress.waits_for = "its pods are stopping";
  std::set<const ClusterWorkload*> have_lost_one;
  for (const ClusterPod* pod : node.pods) {
    if (!must_leave(pod) || pod->is_ending) {
      continue;
    }
    if (const ClusterWorkload* workload = snapshot.workload_of(*pod);
        workload && !workload->can_surge()) {
      if (std::string why = what_it_waits_for(*pod, *workload); !why.empty()) {
        progress.waits_for = std::move(why);
        continue;
      }
      if (!have_lost_one.insert(workload).second) {
        continue;
      }
    }
    if (auto why = evict(writer, *pod)) {
      progress.waits_for = std::move(*why);
    } else if (progress.floors.contains(pod->owner)) {
      --progress.floors[pod->owner];
    }
  }
}

}  // namespace

ReplicaCounts replicas_to_keep(const Snapshot& snapshot, const Snapshot::Node& node) {
  ReplicaCounts counts;
  for (const ClusterPod* pod : node.pods) {
    if (const ClusterWorkload* workload = snapshot.workload_of(*pod);
        workload && workload->can_surge()) {
      counts[pod->owner] = workload->replicas();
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
    const auto deployment = snapshot.workloads.find(owner);
    const int leaving = deployment != snapshot.workloads.end() && deployment->second.can_surge()
                            ? deployment->second.pods_on(name)
                            : 0;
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
    evict_all(writer, snapshot, node, progress);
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
