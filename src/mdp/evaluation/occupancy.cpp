#include "mdp/evaluation/occupancy.h"

#include <algorithm>
#include <numeric>

#include "mdp/solving/extrapolation.h"

namespace edgewise::mdp {
namespace {

// A state with less than this share of `WorkLimits::movement` is dropped, so that Flow has fewer
// cells to visit.
constexpr double negligible_state = 1e-10;
constexpr std::size_t snapshots_a_jump = 7;
constexpr int first_snapshot_spacing = 24;

template <typename Cells, typename Visit>
void for_each_entry(Cells& distribution, Visit visit) {
  for (int allocation = 0; allocation < std::ssize(distribution); ++allocation) {
    for (auto& entry : distribution[allocation]) {
      visit(allocation, entry);
    }
  }
}

// A policy's probability over time. Discounting is the same as starting again with probability
// 1 - discount in every slot.
class Chain {
 public:
  Chain(const PolicyTable& policy, double discount, const WorkLimits& limits)
      : discount_(discount),
        least_mass_(negligible_state * limits.movement),
        flow_(*policy.grid),
        builder_(policy) {
    builder_.decide(0, 0, 1);
    builder_.take(0, distribution_);
  }

  const Distribution& distribution() const { return distribution_; }
  double work() const { return flow_.work(); }

  // Returns the probability that a full step would move.
  double step() {
    builder_.decide(0, 0, 1 - discount_);
    for (int allocation = 0; allocation < std::ssize(distribution_); ++allocation) {
      if (!distribution_[allocation].empty()) {
        flow_.advance(allocation, distribution_[allocation])
            .for_each_cell([&](std::size_t cell, double mass) {
              builder_.decide(allocation, cell, discount_ * mass);
            });
      }
    }
    double moved = 0;
    for_each_entry(distribution_, [&](int allocation, const CellMass& entry) {
      moved += std::max(entry.mass - builder_.at(allocation, entry.cell), 0.0);
      builder_.add(allocation, entry.cell, entry.mass * (1 - damping) / damping);
    });
    builder_.take(least_mass_, distribution_);
    normalise();
    return moved;
  }

  // Extrapolates the snapshots, of which the last is the present, and moves towards that limit as
  // far as no probability turns negative. This saves millions of steps when the chain mixes slowly:
  // near full load, or when it rarely crosses between two sets of states.
  void jump_ahead(const std::vector<Distribution>& snapshots) {
    constexpr double rounding = 1e-14;
    std::vector<std::vector<double>> iterates;
    for (const Distribution& snapshot : snapshots) {
      iterates.push_back(on_present_states(snapshot));
      if (std::reduce(iterates.back().begin(), iterates.back().end()) < 1 - rounding) {
        return;
      }
    }
    const std::vector<double>& present = iterates.back();
    const std::vector<double> limit = extrapolate(iterates);
    double reach = 1;
    for (std::size_t i = 0; i < limit.size(); ++i) {
      if (const double room = rounding / limit.size(); limit[i] < -room) {
        reach = std::min(reach, (present[i] + room) / (present[i] - limit[i]));
      }
    }
    std::size_t i = 0;
    for_each_entry(distribution_, [&](int /*allocation*/, CellMass& entry) {
      entry.mass = std::max(entry.mass + reach * (limit[i++] - entry.mass), 0.0);
    });
    normalise();
  }

 private:
  void normalise() {
    double total = 0;
    for_each_entry(distribution_,
                   [&](int /*allocation*/, const CellMass& entry) { total += entry.mass; });
    for_each_entry(distribution_,
                   [&](int /*allocation*/, CellMass& entry) { entry.mass /= total; });
  }

  std::vector<double> on_present_states(const Distribution& snapshot) {
    for_each_entry(snapshot, [&](int allocation, const CellMass& entry) {
      builder_.add(allocation, entry.cell, entry.mass);
    });
    std::vector<double> masses;
    for_each_entry(distribution_, [&](int allocation, const CellMass& entry) {
      masses.push_back(builder_.at(allocation, entry.cell));
    });
    Distribution discarded;
    builder_.take(1, discarded);
    return masses;
  }

  double discount_;
  double least_mass_;
  Flow flow_;
  DistributionBuilder builder_;
  Distribution distribution_;
};

}  // namespace

Occupancy occupancy_of(const PolicyTable& policy, double discount, const WorkLimits& limits) {
  Chain chain(policy, discount, limits);
  std::vector<Distribution> snapshots;
  int spacing = first_snapshot_spacing;
  int until_snapshot = spacing;
  while (chain.work() < limits.work) {
    if (chain.step() <= limits.movement) {
      return {chain.distribution(), true};
    }
    if (--until_snapshot > 0) {
      continue;
    }
    snapshots.push_back(chain.distribution());
    if (snapshots.size() == snapshots_a_jump) {
      chain.jump_ahead(snapshots);
      snapshots.clear();
      spacing += spacing / 4;  // wider steps show slower drifts
    }
    until_snapshot = spacing;
  }
  return {chain.distribution(), false};
}

}  // namespace edgewise::mdp
