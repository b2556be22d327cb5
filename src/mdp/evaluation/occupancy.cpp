#include "mdp/evaluation/occupancy.h"

#include <algorithm>
#include <numeric>

#include "mdp/solving/extrapolation.h"

namespace edgewise::mdp {
namespace {

// States below this share of the allowed movement are let go, which keeps the boxes small.
constexpr double negligible_state = 1e-10;
constexpr std::size_t snapshots_a_leap = 7;
constexpr int first_snapshot_spacing = 24;

template <typename Cells, typename Visit>
void for_each_entry(Cells& spread, Visit visit) {
  for (int allocation = 0; allocation < std::ssize(spread); ++allocation) {
    for (auto& entry : spread[allocation]) {
      visit(allocation, entry);
    }
  }
}

// A policy's probability over time. Discounting is the same as starting again with probability
// 1 - discount in every slot.
class Chain {
 public:
  Chain(const PolicyTable& policy, double discount, const Patience& patience)
      : discount_(discount),
        least_mass_(negligible_state * patience.movement),
        flow_(*policy.grid),
        tally_(policy) {
    tally_.decide(0, 0, 1);
    tally_.take(0, spread_);
  }

  const Spread& spread() const { return spread_; }
  double work() const { return flow_.work(); }

  // Returns the probability that a full step would move.
  double step() {
    tally_.decide(0, 0, 1 - discount_);
    for (int allocation = 0; allocation < std::ssize(spread_); ++allocation) {
      if (!spread_[allocation].empty()) {
        flow_.advance(allocation, spread_[allocation])
            .for_each_cell([&](std::size_t cell, double mass) {
              tally_.decide(allocation, cell, discount_ * mass);
            });
      }
    }
    double moved = 0;
    for_each_entry(spread_, [&](int allocation, const CellMass& entry) {
      moved += std::max(entry.mass - tally_.at(allocation, entry.cell), 0.0);
      tally_.add(allocation, entry.cell, entry.mass * (1 - damping) / damping);
    });
    tally_.take(least_mass_, spread_);
    normalise();
    return moved;
  }

  // Goes towards the limit of the snapshots, the last of which is the present, for as far as no
  // probability turns negative. Near full load, or between two habits that rarely swap, this
  // saves millions of steps.
  void leap(const std::vector<Spread>& snapshots) {
    constexpr double rounding = 1e-14;
    std::vector<std::vector<double>> iterates;
    for (const Spread& snapshot : snapshots) {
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
    for_each_entry(spread_, [&](int /*allocation*/, CellMass& entry) {
      entry.mass = std::max(entry.mass + reach * (limit[i++] - entry.mass), 0.0);
    });
    normalise();
  }

 private:
  void normalise() {
    double total = 0;
    for_each_entry(spread_,
                   [&](int /*allocation*/, const CellMass& entry) { total += entry.mass; });
    for_each_entry(spread_, [&](int /*allocation*/, CellMass& entry) { entry.mass /= total; });
  }

  std::vector<double> on_present_states(const Spread& snapshot) {
    for_each_entry(snapshot, [&](int allocation, const CellMass& entry) {
      tally_.add(allocation, entry.cell, entry.mass);
    });
    std::vector<double> masses;
    for_each_entry(spread_, [&](int allocation, const CellMass& entry) {
      masses.push_back(tally_.at(allocation, entry.cell));
    });
    Spread discarded;
    tally_.take(1, discarded);
    return masses;
  }

  double discount_;
  double least_mass_;
  Flow flow_;
  Tally tally_;
  Spread spread_;
};

}  // namespace

Occupancy occupancy_of(const PolicyTable& policy, double discount, const Patience& patience) {
  Chain chain(policy, discount, patience);
  std::vector<Spread> snapshots;
  int spacing = first_snapshot_spacing;
  int until_snapshot = spacing;
  while (chain.work() < patience.work) {
    if (chain.step() <= patience.movement) {
      return {chain.spread(), true};
    }
    if (--until_snapshot > 0) {
      continue;
    }
    snapshots.push_back(chain.spread());
    if (snapshots.size() == snapshots_a_leap) {
      chain.leap(snapshots);
      snapshots.clear();
      spacing += spacing / 4;  // wider steps show slower drifts
    }
    until_snapshot = spacing;
  }
  return {chain.spread(), false};
}

}  // namespace edgewise::mdp
