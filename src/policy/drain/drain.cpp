#include "policy/drain/drain.h"

#include <fmt/format.h>

#include <algorithm>

#include "policy/control_options.h"
#include "policy/drain/drain_check.h"

namespace edgewise {
namespace {

// Kubernetes stamps pods in whole seconds.
constexpr Seconds stamp_s = 1;

// The oldest Pending pod that was made after the drain began, and that the node could have taken.
const PodObservation* pod_without_place(const Workloads& workloads, std::size_t node,
                                        const PowerMark& mark) {
  const Fit& fit = workloads.fit();
  for (const std::size_t index : workloads.waiting()) {
    const PodObservation& pod = workloads.pod(index);
    const PodKind& kind = fit.kind(pod.kind);
    if (pod.created >= mark.since - stamp_s && kind.is_open[node] != 0 &&
        fit.capacity(node).holds(kind.requests)) {
      return &pod;
    }
  }
  return nullptr;
}

// These two functions add to `evictions`, and return what the remaining pods wait for.
std::string evict_replaced(const Workloads& workloads, const Departure& departure,
                           std::vector<std::size_t>& evictions) {
  const Workloads::Entry& workload = *departure.workload;
  int needed = departure.replicas;
  if (workload.must_have) {
    needed = std::max(*workload.must_have, needed - workloads.refused_pods(workload));
  }
  needed = std::max(needed, workload.seen->min_available);

  int spare = workload.ready - needed;
  int replaced = workload.placed - needed;
  for (const std::size_t pod : departure.pods) {
    const int lost = workloads.pod(pod).is_ready ? 1 : 0;
    if (replaced > 0 && spare >= lost) {
      evictions.push_back(pod);
      spare -= lost;
      --replaced;
    }
  }
  if (evictions.size() == departure.pods.size()) {
    return "";
  }
  const auto ready_here = std::ranges::count_if(
      departure.pods, [&](std::size_t pod) { return workloads.pod(pod).is_ready; });
  return fmt::format("{} has {} of the {} pods that it needs ready elsewhere", workload.name(),
                     workload.ready - ready_here, needed);
}

std::string evict_one(const Workloads& workloads, const Departure& departure,
                      std::vector<std::size_t>& evictions) {
  const std::size_t index = std::ranges::min(
      departure.pods, {}, [&](std::size_t pod) { return workloads.pod(pod).is_ready; });
  const PodObservation& pod = workloads.pod(index);
  const int others_ready = departure.workload->ready - (pod.is_ready ? 1 : 0);
  if (others_ready < departure.others_needed(pod)) {
    return fmt::format("{} has {} of the {} other pods that it needs ready",
                       departure.workload->name(), others_ready, departure.others_needed(pod));
  }
  evictions.push_back(index);
  return "";
}

// An eviction with no surge takes a place that an extra pod may still be counting on.
bool has_its_extra_pods(const Departure& departure) {
  return !departure.surges || departure.workload->must_have ||
         departure.workload->placed >= departure.replicas + std::ssize(departure.pods);
}

}  // namespace

std::string why_drain_cannot_end(const Workloads& workloads, std::size_t node,
                                 const PowerMark& mark) {
  if (const PodObservation* pod = pod_without_place(workloads, node, mark);
      pod != nullptr && workloads.now() - pod->created > scheduling_patience_s) {
    return fmt::format("the pod {} has no place elsewhere", pod->name);
  }
  for (const auto& [workload, pods] : workloads.pods_on(node)) {
    if (workloads[workload].seen->was_reset) {
      return fmt::format("someone else has scaled {}", workloads[workload].name());
    }
    for (const std::size_t pod : pods) {
      if (workloads.pod(pod).created > mark.since + scheduling_patience_s) {
        return fmt::format("the pod {} came to it in spite of the cordon", workloads.pod(pod).name);
      }
    }
  }
  return "";
}

Surges surges_for(const Workloads& workloads, std::size_t node, const PowerMark& mark) {
  Surges surges = mark.surges;
  for (auto& [workload, pods] : workloads.pods_on(node)) {
    if (const Departure departure(workloads, workload, std::move(pods), mark); departure.surges) {
      PowerMark::Surge& surge = surges[std::string(departure.workload->name())];
      surge = {departure.replicas, std::max(surge.raised_to, departure.raised_count())};
    }
  }
  return surges;
}

std::string advance_drain(const Workloads& workloads, std::size_t node, const PowerMark& mark,
                          bool may_evict, std::vector<MoveOrder>& moves) {
  std::vector<std::pair<std::size_t, Departure>> departures;
  for (auto& [workload, pods] : workloads.pods_on(node)) {
    departures.emplace_back(workload, Departure(workloads, workload, std::move(pods), mark));
  }
  std::string waits_for = may_evict ? "" : "the data is in doubt";
  if (const PodObservation* pod = pod_without_place(workloads, node, mark)) {
    waits_for = fmt::format("the pod {} has no place", pod->name);
  }
  const bool is_held_up = !waits_for.empty();
  // Only one pod a step goes with no surge, as the scheduler may place two in another order.
  bool may_evict_one = !is_held_up && std::ranges::all_of(departures, [](const auto& departure) {
    return has_its_extra_pods(departure.second);
  });

  for (const auto& [workload, departure] : departures) {
    const WorkloadObservation& seen = *departure.workload->seen;
    MoveOrder move{.workload = workload};
    std::string why;
    if (departure.surges) {
      // Nothing is raised beyond what the mark already says, so a crash cannot hide extra pods.
      const auto surge = mark.surges.find(std::string(seen.name));
      const int stored = surge == mark.surges.end() ? 0 : surge->second.raised_to;
      move.count = std::min(departure.raised_count(), stored);
      move.holds = stored > 0;
      if (!is_held_up && move.count == departure.raised_count()) {
        why = evict_replaced(workloads, departure, move.evictions);
      }
      move.trims = seen.has_hpa && !move.evictions.empty() && seen.replicas <= stored;
    } else if (may_evict_one) {
      why = evict_one(workloads, departure, move.evictions);
      may_evict_one = move.evictions.empty() || !seen.refusal.empty();
    }
    if (!seen.refusal.empty()) {
      waits_for = seen.refusal;
    } else if (waits_for.empty()) {
      waits_for = std::move(why);
    }
    moves.push_back(std::move(move));
  }
  return waits_for.empty() && !workloads.is_empty(node) ? "its pods are stopping" : waits_for;
}

// An HPA whose minimum is still raised would undo the trim, and a write may fail, so the trim is
// repeated until nothing is seen to hold the count up.
std::vector<std::string> end_surges(const Workloads& workloads, const Surges& surges,
                                    std::vector<MoveOrder>& moves) {
  std::vector<std::string> ended;
  for (const auto& [name, surge] : surges) {
    const std::optional<std::size_t> index = workloads.find(name);
    if (!index) {
      ended.push_back(name);
      continue;
    }
    if (std::ranges::count(moves, *index, &MoveOrder::workload) > 0) {
      continue;
    }
    const Workloads::Entry& workload = workloads[*index];
    const WorkloadObservation& seen = *workload.seen;
    const int replicas = replicas_after(workload, surge);
    const bool has_extra_pods =
        seen.replicas > replicas && !seen.was_reset && workload.why_hands_off.empty();
    if (has_extra_pods) {
      moves.push_back({.workload = *index, .count = replicas, .trims = true});
    }
    if (!has_extra_pods || seen.least <= replicas) {
      ended.push_back(name);
    }
  }
  return ended;
}

}  // namespace edgewise
