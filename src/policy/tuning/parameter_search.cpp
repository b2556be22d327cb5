#include "policy/tuning/parameter_search.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <utility>

#include "model/units.h"
#include "policy/tuning/bisection.h"

namespace edgewise {

KnobSearch::KnobSearch(Space space, const Setting& first) : space_(std::move(space)) {
  tried_[first] = space_.trial(first);
}

KnobSearch::Entry KnobSearch::best(double budget) const {
  const auto found = std::ranges::min_element(tried_, {}, [&](const Tried::value_type& entry) {
    return std::pair(std::max(entry.second.spent, budget), entry.second.cost);
  });
  return {found->first, found->second};
}

// The rung to find is the first that keeps to the budget. Once one is too dear and still fails,
// the shape cannot win.
KnobSearch::Tried KnobSearch::try_rungs(const Shape& shape, int guess, double budget,
                                        double cost_to_beat) const {
  Tried found;
  bool cannot_win = false;
  first_passing(space_.rungs, guess, [&](int rung) {
    if (cannot_win) {
      return true;
    }
    const Setting setting{shape, rung};
    const auto known = tried_.find(setting);
    const Outcome outcome = known != tried_.end() ? known->second : space_.trial(setting);
    found[setting] = outcome;
    const bool too_dear = outcome.cost >= cost_to_beat;
    cannot_win = too_dear && outcome.spent > budget;
    return too_dear || outcome.spent <= budget;
  });
  return found;
}

// All are measured against the best from before, so the result does not depend on the threads.
void KnobSearch::try_shapes(const std::vector<Shape>& shapes, double budget) {
  const Entry leader = best(budget);
  const double to_beat = leader.outcome.spent <= budget ? leader.outcome.cost : never;
  std::vector<Tried> found(shapes.size());
  tbb::parallel_for(std::size_t{0}, shapes.size(), [&](std::size_t at) {
    const bool is_leader = shapes[at] == leader.setting.shape;
    found[at] = try_rungs(shapes[at], leader.setting.rung, budget, is_leader ? never : to_beat);
  });
  for (Tried& tried : found) {
    tried_.merge(tried);
  }
}

std::vector<KnobSearch::Shape> KnobSearch::neighbours(const Shape& shape, std::size_t knob) const {
  constexpr int fine_knob = 12;
  const int reach = space_.positions[knob] > fine_knob ? 2 : 1;
  std::vector<Shape> near;
  for (int position = std::max(0, shape[knob] - reach);
       position <= std::min(shape[knob] + reach, space_.positions[knob] - 1); ++position) {
    if (position != shape[knob]) {
      near.push_back(shape);
      near.back()[knob] = position;
    }
  }
  return near;
}

void KnobSearch::refine(double budget) {
  constexpr double worthwhile_gain = 0.005;
  try_shapes({best(budget).setting.shape}, budget);
  for (double before = never; best(budget).outcome.cost < before * (1 - worthwhile_gain);) {
    before = best(budget).outcome.cost;
    for (std::size_t knob = 0; knob < space_.positions.size(); ++knob) {
      try_shapes(neighbours(best(budget).setting.shape, knob), budget);
    }
  }
}

std::vector<KnobSearch::Entry> KnobSearch::frontier() const {
  constexpr double nearly_free = 0.005;
  std::vector<Entry> by_cost;
  by_cost.reserve(tried_.size());
  for (const auto& [setting, outcome] : tried_) {
    by_cost.push_back({setting, outcome});
  }
  std::ranges::stable_sort(by_cost, {}, [](const Entry& entry) {
    return std::pair(entry.outcome.cost, entry.outcome.spent);
  });
  std::vector<Entry> kept;
  double cheapest_of_run = 0;
  for (const Entry& entry : by_cost) {
    if (!kept.empty() && entry.outcome.spent >= kept.back().outcome.spent) {
      continue;
    }
    if (!kept.empty() && entry.outcome.cost <= cheapest_of_run * (1 + nearly_free)) {
      kept.back() = entry;
    } else {
      kept.push_back(entry);
      cheapest_of_run = entry.outcome.cost;
    }
  }
  return kept;
}

}  // namespace edgewise
