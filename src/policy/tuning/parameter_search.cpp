#include "policy/tuning/parameter_search.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <utility>

#include "model/units.h"
#include "policy/tuning/bisection.h"

namespace edgewise {

ParameterSearch::ParameterSearch(Space space, const Setting& first) : space_(std::move(space)) {
  tried_[first] = space_.trial(first);
}

ParameterSearch::Entry ParameterSearch::best(double budget) const {
  const auto found = std::ranges::min_element(tried_, {}, [&](const Tried::value_type& entry) {
    return std::pair(std::max(entry.second.spent, budget), entry.second.cost);
  });
  return {found->first, found->second};
}

// Looks for the lowest safety level that keeps to the budget. Once a level costs too much and still
// fails, these parameters cannot win, and no more trials are run.
ParameterSearch::Tried ParameterSearch::try_safety_levels(const Parameters& parameters, int guess,
                                                          double budget,
                                                          double cost_to_beat) const {
  Tried found;
  bool cannot_win = false;
  first_passing(space_.safety_levels, guess, [&](int safety) {
    if (cannot_win) {
      return true;
    }
    const Setting setting{parameters, safety};
    const auto known = tried_.find(setting);
    const Outcome outcome = known != tried_.end() ? known->second : space_.trial(setting);
    found[setting] = outcome;
    const bool too_costly = outcome.cost >= cost_to_beat;
    cannot_win = too_costly && outcome.spent > budget;
    return too_costly || outcome.spent <= budget;
  });
  return found;
}

// Every point is compared with the best from before this call, so the result does not depend on the
// order in which threads finish.
void ParameterSearch::try_points(const std::vector<Parameters>& points, double budget) {
  const Entry leader = best(budget);
  const double to_beat = leader.outcome.spent <= budget ? leader.outcome.cost : never;
  std::vector<Tried> found(points.size());
  tbb::parallel_for(std::size_t{0}, points.size(), [&](std::size_t at) {
    const bool is_leader = points[at] == leader.setting.parameters;
    found[at] =
        try_safety_levels(points[at], leader.setting.safety, budget, is_leader ? never : to_beat);
  });
  for (Tried& tried : found) {
    tried_.merge(tried);
  }
}

std::vector<ParameterSearch::Parameters> ParameterSearch::neighbours(const Parameters& parameters,
                                                                     std::size_t parameter) const {
  constexpr int many_values = 12;
  const int reach = space_.value_counts[parameter] > many_values ? 2 : 1;
  std::vector<Parameters> near;
  for (int position = std::max(0, parameters[parameter] - reach);
       position <= std::min(parameters[parameter] + reach, space_.value_counts[parameter] - 1);
       ++position) {
    if (position != parameters[parameter]) {
      near.push_back(parameters);
      near.back()[parameter] = position;
    }
  }
  return near;
}

void ParameterSearch::sweep(double budget) {
  for (std::size_t parameter = 0; parameter < space_.value_counts.size(); ++parameter) {
    try_points(neighbours(best(budget).setting.parameters, parameter), budget);
  }
}

void ParameterSearch::refine(double budget) {
  constexpr double worthwhile_gain = 0.005;
  try_points({best(budget).setting.parameters}, budget);
  for (double before = never; best(budget).outcome.cost < before * (1 - worthwhile_gain);) {
    before = best(budget).outcome.cost;
    sweep(budget);
  }
}

std::vector<ParameterSearch::Entry> ParameterSearch::frontier() const {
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
