#pragma once

#include <functional>
#include <optional>

#include "model/scheduling/fit.h"

namespace edgewise {

// Free room may be enough in all and yet lie in pieces. Then one pod's move between two servers
// that stay on can make a place for a larger pod.
struct RoomMove {
  std::size_t kind = 0;
  std::size_t from = 0;
};

struct RoomMoveRules {
  std::function<bool(const RoomMove&)> is_allowed;
  std::function<bool(std::vector<ServerObservation>& nodes)> is_enough;  // as it would leave them
};

// The first move that is allowed and enough. Nobody can tell the scheduler where to send a pod, so
// only a move that it would make by itself counts. The server that is to go off takes no pods in
// `nodes`.
std::optional<RoomMove> find_room_move(const Fit& fit, Fit::States nodes,
                                       const RoomMoveRules& rules);

}  // namespace edgewise
