#include "policy/drain/room_move.h"

#include <algorithm>

namespace edgewise {
namespace {

std::optional<std::size_t> least_allocated_place(const Fit& fit, std::size_t kind,
                                                 Fit::States nodes) {
  const auto allocated = [&](std::size_t node) {
    const auto share_of = [&](std::int64_t Resources::* resource) {
      return static_cast<double>(nodes[node].reserved.*resource) /
             static_cast<double>(std::max<std::int64_t>(1, fit.capacity(node).*resource));
    };
    return share_of(&Resources::cpu) + share_of(&Resources::memory);
  };
  const std::vector<std::size_t> places = fit.places(kind, nodes);
  return places.empty() ? std::nullopt : std::optional(std::ranges::min(places, {}, allocated));
}

// For a pod that is larger than the one that moves.
bool opens_a_place(const Fit& fit, const RoomMove& move, const ServerObservation& node) {
  const Resources& moving = fit.kind(move.kind).requests;
  const Resources& capacity = fit.capacity(move.from);
  const Resources after = node.reserved - moving;
  return std::ranges::any_of(fit.kinds(), [&](const PodKind& other) {
    return other.is_open[move.from] != 0 && !moving.holds(other.requests) &&
           capacity.how_many(other.requests, after) >
               capacity.how_many(other.requests, node.reserved);
  });
}

}  // namespace

std::optional<RoomMove> find_room_move(const Fit& fit, Fit::States nodes,
                                       const RoomMoveRules& rules) {
  // Each try places all of a server's pods, and this may be asked at every step.
  int tries_left = 8;
  for (std::size_t kind = 0; kind < fit.kinds().size(); ++kind) {
    if (fit.kind(kind).depends_on_other_pods()) {
      continue;
    }
    const std::optional<std::size_t> to = least_allocated_place(fit, kind, nodes);
    for (std::size_t from = 0; to && from < nodes.size(); ++from) {
      const RoomMove move{kind, from};
      if (from == *to || !nodes[from].takes_pods() || nodes[from].kept_on ||
          nodes[from].pods[kind] == 0 || !opens_a_place(fit, move, nodes[from]) ||
          !rules.is_allowed(move)) {
        continue;
      }
      std::vector<ServerObservation> moved(nodes.begin(), nodes.end());
      fit.place(kind, moved[*to]);
      fit.remove(kind, moved[from]);
      if (rules.is_enough(moved)) {
        return move;
      }
      if (--tries_left == 0) {
        return std::nullopt;
      }
    }
  }
  return std::nullopt;
}

}  // namespace edgewise
