#include "policy/drain/making_room.h"

#include <algorithm>

#include "policy/drain/drain_check.h"

namespace edgewise {
namespace {

std::optional<std::size_t> workload_making_room(const Workloads& workloads, std::size_t node,
                                                const PowerMark& mark) {
  if (mark.surges.size() != 1) {
    return std::nullopt;
  }
  const std::optional<std::size_t> workload = workloads.find(mark.surges.begin()->first);
  const auto leaving = workloads.pods_on(node);
  const bool others_will_surge = std::ranges::any_of(leaving, [&](const auto& own) {
    return Departure(workloads, own.first, own.second, mark).surges;
  });
  const bool could_have_been_chosen = workload && workloads[*workload].seen->tenant &&
                                      !workloads[*workload].must_have &&
                                      !leaving.contains(*workload);
  return could_have_been_chosen && others_will_surge ? workload : std::nullopt;
}

bool is_new(const PodObservation& pod, const PowerMark& mark) {
  return pod.created >= mark.since;
}

std::optional<std::size_t> pod_in_the_way(const Workloads& workloads, std::size_t node,
                                          const PowerMark& mark, const Workloads::Entry& workload) {
  for (const std::size_t index : workload.pods) {
    const PodObservation& pod = workloads.pod(index);
    if (!pod.node || is_new(pod, mark) || workloads.nodes()[*pod.node].kept_on) {
      continue;
    }
    std::vector<ServerObservation> nodes = workloads.nodes();
    workloads.fit().remove(pod.kind, nodes[*pod.node]);
    if (can_be_emptied(workloads, node, std::move(nodes))) {
      return index;
    }
  }
  return std::nullopt;
}

}  // namespace

Surges surge_to_make_room(const Workloads::Entry& workload) {
  const int replicas = workload.seen->replicas;
  return {{std::string(workload.name()), {replicas, replicas + 1}}};
}

RoomMaking make_room(const Workloads& workloads, std::size_t node, const PowerMark& mark,
                     bool may_evict) {
  using State = RoomMaking::State;
  const std::optional<std::size_t> index = workload_making_room(workloads, node, mark);
  if (!index) {
    return {};
  }
  // The room is free only once the pod is gone.
  if (workloads.has_ending_pod(*index)) {
    return {State::under_way, {.workload = *index}};
  }
  if (can_be_emptied(workloads, node, workloads.nodes())) {
    return {State::done};
  }
  const Workloads::Entry& workload = workloads[*index];
  const WorkloadObservation& seen = *workload.seen;
  const PowerMark::Surge& surge = mark.surges.begin()->second;
  if (replicas_after(workload, surge) != surge.replicas || seen.is_rolling_out || seen.was_reset ||
      seen.drain != Drain::surge || !workload.why_hands_off.empty()) {
    return {State::failed};
  }
  // Any other new pod than the extra one shows that a pod has gone already, and did not free
  // enough.
  const auto new_pods = std::ranges::count_if(
      workload.pods, [&](std::size_t pod) { return is_new(workloads.pod(pod), mark); });
  if (new_pods > std::min<std::ptrdiff_t>(1, std::ssize(workload.pods) - surge.replicas)) {
    return {State::failed};
  }
  MoveOrder move{.workload = *index, .count = surge.raised_to, .holds = true};
  if (may_evict && workload.ready >= surge.raised_to) {
    const std::optional<std::size_t> pod = pod_in_the_way(workloads, node, mark, workload);
    if (!pod) {
      return {State::failed};
    }
    move.evictions = {*pod};
    move.trims = seen.has_hpa;
  }
  return {State::under_way, std::move(move)};
}

}  // namespace edgewise
