#include "mdp/occupancy.h"

#include <algorithm>

namespace edgewise::mdp {
namespace {

// States below this share of the allowed movement are let go, which keeps the boxes small.
constexpr double negligible_state = 1e-10;

void normalise(Spread& spread) {
  double total = 0;
  for (const auto& cells : spread) {
    for (const CellMass& entry : cells) {
      total += entry.mass;
    }
  }
  for (auto& cells : spread) {
    for (CellMass& entry : cells) {
      entry.mass /= total;
    }
  }
}

}  // namespace

// Discounting is the same as starting again with probability 1 - discount in every slot.
Occupancy occupancy_of(const PolicyTable& policy, double discount, const Patience& patience) {
  Flow flow(*policy.grid);
  Tally tally(policy);
  Occupancy occupancy;
  Spread& spread = occupancy.spread;
  tally.decide(0, 0, 1);
  tally.take(0, spread);

  while (!occupancy.converged && flow.work() < patience.work) {
    tally.decide(0, 0, 1 - discount);
    for (int allocation = 0; allocation < std::ssize(spread); ++allocation) {
      if (!spread[allocation].empty()) {
        flow.advance(allocation, spread[allocation])
            .for_each_cell([&](std::size_t cell, double mass) {
              tally.decide(allocation, cell, discount * mass);
            });
      }
    }
    double moved = 0;
    for (int allocation = 0; allocation < std::ssize(spread); ++allocation) {
      for (const auto& [cell, mass] : spread[allocation]) {
        moved += std::max(mass - tally.at(allocation, cell), 0.0);
        tally.add(allocation, cell, mass * (1 - damping) / damping);
      }
    }
    tally.take(negligible_state * patience.movement, spread);
    normalise(spread);
    occupancy.converged = moved <= patience.movement;
  }
  return occupancy;
}

}  // namespace edgewise::mdp
