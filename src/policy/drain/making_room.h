#pragma once

#include "policy/drain/drain.h"

namespace edgewise {

// A drain may begin by moving one pod between two other nodes, to make room for a larger one. That
// pod is surged like any other. The mark needs nothing more to tell this stage from the next: it
// has that one surge, and none for the node's own pods.

Surges surge_to_make_room(const Workloads::Entry& workload);

struct RoomMaking {
  enum class State : std::uint8_t { not_at_that_stage, under_way, done, failed };

  State state = State::not_at_that_stage;
  MoveOrder move;  // if it is under way
};

// One step of it. It evicts one pod at most, and is done once the node's pods have room.
RoomMaking make_room(const Workloads& workloads, std::size_t node, const PowerMark& mark,
                     bool may_evict);

}  // namespace edgewise
