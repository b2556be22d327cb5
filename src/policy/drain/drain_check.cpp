#include "policy/drain/drain_check.h"

#include <fmt/format.h>

#include <algorithm>

#include "policy/drain/room_move.h"

namespace edgewise {
namespace {

std::string why_it_may_not_leave(const Workloads& workloads, const Departure& departure,
                                 bool has_begun) {
  const Workloads::Entry& workload = *departure.workload;
  const PodObservation& pod = workloads.pod(departure.pods.front());
  const auto has_a_pod = [&](std::string_view which) {
    return fmt::format("it has a pod of {}, which {}", workload.name(), which);
  };
  if (workload.seen->runs_to_completion) {
    return fmt::format("it waits for the pod {} to finish", pod.name);
  }
  if (workload.seen->drain == Drain::forbidden) {
    return has_a_pod("the plan never evicts");
  }
  // Replacements would be split between the old pods and the new.
  if (workload.seen->is_rolling_out) {
    return has_a_pod("is rolling out");
  }
  if (!workload.why_hands_off.empty()) {
    return has_a_pod(fmt::format("is {}", workload.why_hands_off));
  }
  if (departure.surges || has_begun || workload.ready - 1 >= departure.others_needed(pod)) {
    return "";
  }
  if (workload.ready < departure.replicas) {
    return has_a_pod("has others that are not ready");
  }
  return has_a_pod(workload.ready == 1 ? "has no other, and can get none first"
                                       : "can get no extra pod, and has none to spare");
}

// Affinity and spread are left out: if they block the pod, a server is started for it then.
bool has_room_for_one_more(const Fit& fit, std::size_t kind, Fit::States nodes) {
  const PodKind& pod = fit.kind(kind);
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    if (pod.is_open[node] != 0 && nodes[node].takes_pods() &&
        fit.capacity(node).holds(pod.requests, nodes[node].reserved)) {
      return true;
    }
  }
  return false;
}

// A workload with spare pods makes room for its own rollout, so none is kept for it.
std::string who_lacks_room_to_roll(const Workloads& workloads, std::size_t node,
                                   Fit::States after) {
  std::vector<ServerObservation> before = workloads.nodes();
  before[node].cordoned = false;
  for (std::size_t index = 0; index < workloads.size(); ++index) {
    const Workloads::Entry& workload = workloads[index];
    if (!workload.seen->rolls_with_extra_pod || workload.must_have || workload.pods.empty()) {
      continue;
    }
    const std::size_t kind = workloads.pod(workload.pods.front()).kind;
    if (!has_room_for_one_more(workloads.fit(), kind, after) &&
        has_room_for_one_more(workloads.fit(), kind, before)) {
      return fmt::format("a rollout of {} would have no room for its extra pod", workload.name());
    }
  }
  return "";
}

std::string what_has_no_place(const Workloads& workloads, std::size_t node,
                              const std::vector<Fit::Leaver>& leavers,
                              std::vector<ServerObservation> nodes, bool has_begun) {
  if (const auto pod = workloads.fit().empty_node(node, leavers, nodes).stranded) {
    return fmt::format("the pod {} has no place on another server that is on",
                       workloads.pod(*pod).name);
  }
  return has_begun ? "" : who_lacks_room_to_roll(workloads, node, nodes);
}

// A pod that is not in anyone's way is moved only where that is sure to cost its workload nothing.
bool may_make_room(const Workloads::Entry& workload) {
  const WorkloadObservation& seen = *workload.seen;
  return seen.tenant && seen.drain == Drain::surge && !seen.is_rolling_out &&
         workload.why_hands_off.empty() && !workload.must_have && workload.ordered > 0 &&
         workload.ordered <= seen.replicas && workload.ready == seen.replicas &&
         seen.replicas < seen.most && seen.replicas >= seen.min_available;
}

std::optional<std::size_t> workload_that_makes_room(const Workloads& workloads, std::size_t node) {
  const auto leaving = workloads.pods_on(node);
  const auto workload_of = [&](const RoomMove& move) -> std::optional<std::size_t> {
    for (const auto& [workload, pods] : workloads.pods_on(move.from)) {
      if (workloads.pod(pods.front()).kind == move.kind && !leaving.contains(workload) &&
          may_make_room(workloads[workload])) {
        return workload;
      }
    }
    return std::nullopt;
  };
  std::vector<ServerObservation> nodes = workloads.nodes();
  nodes[node].cordoned = true;
  const std::optional<RoomMove> move = find_room_move(
      workloads.fit(), nodes,
      {.is_allowed = [&](const RoomMove& tried) { return workload_of(tried).has_value(); },
       .is_enough = [&](const auto& moved) { return can_be_emptied(workloads, node, moved); }});
  return move ? workload_of(*move) : std::nullopt;
}

}  // namespace

// If it has more replicas than the drain ever asked for, its HPA wants them, and they stay.
int replicas_after(const Workloads::Entry& workload, const PowerMark::Surge& surge) {
  if (workload.seen->replicas > surge.raised_to) {
    return std::max(workload.seen->replicas, workload.ordered);
  }
  return workload.must_have ? workload.ordered : std::max(surge.replicas, workload.ordered);
}

Departure::Departure(const Workloads& workloads, std::size_t index,
                     std::vector<std::size_t> leaving, const PowerMark& mark)
    : workload(&workloads[index]),
      pods(std::move(leaving)),
      replicas(std::max(workload->seen->replicas, workload->ordered)),
      to_place(static_cast<int>(pods.size())) {
  if (const auto surge = mark.surges.find(std::string(workload->name()));
      surge != mark.surges.end()) {
    replicas = replicas_after(*workload, surge->second);
  }
  const bool has_begun = mark.stage == PowerMark::Stage::draining;
  // Spare pods go once the drain has begun, which leaves room below the maximum for a surge.
  surges = workload->seen->drain == Drain::surge &&
           (replicas < workload->seen->most || (workload->must_have && !has_begun));

  const int elsewhere = workload->placed - to_place;
  if (workload->must_have) {
    // Spare pods elsewhere make room for the needed ones, so any server that is open will do.
    const PodKind& kind = workloads.fit().kind(workloads.pod(pods.front()).kind);
    bool has_a_server = false;
    for (std::size_t other = 0; other < kind.is_open.size(); ++other) {
      has_a_server |= kind.is_open[other] != 0 && workloads.nodes()[other].takes_pods() &&
                      other != workloads.pod(pods.front()).node;
    }
    const int lacking = std::clamp(*workload->must_have - elsewhere, 0, to_place);
    to_place = has_a_server && !kind.depends_on_other_pods() ? 0 : lacking;
  } else if (workload->seen->is_controller) {
    // Each copy of the controller runs on a server of its own, but no server is kept on just for
    // that.
    const auto servers_left =
        static_cast<int>(std::ranges::count_if(workloads.nodes(), &ServerObservation::takes_pods) -
                         (has_begun ? 0 : 1));
    to_place = std::clamp(std::min(replicas, servers_left) - elsewhere, 0, to_place);
    surges = surges && to_place > 0;
  }
}

int Departure::others_needed(const PodObservation& pod) const {
  const bool may_be_interrupted = pod.is_safe_to_evict || workload->seen->drain == Drain::interrupt;
  const bool has_optional_pods = workload->must_have || workload->seen->is_controller;
  const int all = has_optional_pods ? std::min(replicas, workload->placed) : replicas;
  return std::max({all - 1, workload->seen->min_available, may_be_interrupted ? 0 : 1});
}

int Departure::raised_count() const {
  return std::min(replicas + static_cast<int>(pods.size()), workload->seen->most);
}

Obstacle obstacle_to_drain(const Workloads& workloads, std::size_t node, const PowerMark& mark,
                           std::span<const std::size_t> startable) {
  const bool has_begun = mark.stage == PowerMark::Stage::draining;
  std::vector<Fit::Leaver> leavers;
  for (auto& [workload, pods] : workloads.pods_on(node)) {
    const Departure departure(workloads, workload, std::move(pods), mark);
    if (std::string why = why_it_may_not_leave(workloads, departure, has_begun); !why.empty()) {
      // A copy of the controller that has no node would get one.
      const Workloads::Entry& entry = *departure.workload;
      return {std::move(why), entry.seen->is_controller && entry.placed < departure.replicas};
    }
    // Once a drain has begun, a surge's replacements are made, and are watched instead.
    for (int at = 0; at < departure.to_place && !(has_begun && departure.surges); ++at) {
      const std::size_t pod = departure.pods[at];
      leavers.push_back({pod, workloads.pod(pod).kind, departure.surges});
    }
  }
  Obstacle obstacle{what_has_no_place(workloads, node, leavers, workloads.nodes(), has_begun)};
  if (!obstacle.why.empty() && !has_begun && mark.surges.empty() && !leavers.empty() &&
      std::ranges::all_of(leavers, &Fit::Leaver::surges)) {
    if (const std::optional<std::size_t> workload = workload_that_makes_room(workloads, node)) {
      return {.first_to_move = workload};
    }
  }
  if (!obstacle.why.empty() && !startable.empty()) {
    std::vector<ServerObservation> with_more = workloads.nodes();
    for (const std::size_t other : startable) {
      with_more[other].state = ServerState::on;
    }
    obstacle.more_servers_would_do =
        what_has_no_place(workloads, node, leavers, std::move(with_more), has_begun).empty();
  }
  return obstacle;
}

bool can_be_emptied(const Workloads& workloads, std::size_t node,
                    std::vector<ServerObservation> nodes) {
  const PowerMark mark{.stage = workloads.nodes()[node].cordoned ? PowerMark::Stage::draining
                                                                 : PowerMark::Stage::on};
  std::vector<Fit::Leaver> leavers;
  for (auto& [workload, pods] : workloads.pods_on(node)) {
    const Departure departure(workloads, workload, std::move(pods), mark);
    for (const std::size_t pod : std::span(departure.pods).first(departure.to_place)) {
      leavers.push_back({pod, workloads.pod(pod).kind, departure.surges});
    }
  }
  return what_has_no_place(workloads, node, leavers, std::move(nodes), false).empty();
}

}  // namespace edgewise
