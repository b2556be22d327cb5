#pragma once

#include <string>

#include "policy/drain/workloads.h"

namespace edgewise {

// How one workload's pods leave a node.
struct Departure {
  Departure(const Workloads& workloads, std::size_t index, std::vector<std::size_t> leaving,
            const PowerMark& mark);

  int others_needed(const PodObservation& pod) const;  // ready, before it is evicted with no surge
  int raised_count() const;

  const Workloads::Entry* workload;
  std::vector<std::size_t> pods;
  int replicas;  // that it is to have afterwards
  bool surges;
  int to_place;  // how many of the pods need a place elsewhere
};

// The count that a workload returns to once a surge is over.
int replicas_after(const Workloads::Entry& workload, const PowerMark::Surge& surge);

struct Obstacle {
  std::string why;  // empty if there is none
  bool more_servers_would_do = false;
  // If there is none only once a pod of this workload has moved between two other nodes.
  std::optional<std::size_t> first_to_move;
};

// Why the node's pods may not leave it, asked before any is touched and at every step of a drain.
// `startable` are the nodes that are off and could be started.
Obstacle obstacle_to_drain(const Workloads& workloads, std::size_t node, const PowerMark& mark,
                           std::span<const std::size_t> startable);

// Whether all of the node's pods have a place in `nodes`, which then still leave room for rollouts.
bool can_be_emptied(const Workloads& workloads, std::size_t node,
                    std::vector<ServerObservation> nodes);

}  // namespace edgewise
