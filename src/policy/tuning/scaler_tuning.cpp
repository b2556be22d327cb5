#include "policy/tuning/scaler_tuning.h"

#include <algorithm>
#include <utility>

#include "policy/tuning/bisection.h"

namespace edgewise {
namespace {

std::vector<int> minimums_to_try(int least, int most) {
  constexpr int steps = 24;
  std::vector<int> minimums;
  for (int step = 0; step <= steps; ++step) {
    minimums.push_back(least + (most - least) * step / steps);
  }
  minimums.erase(std::ranges::unique(minimums).begin(), minimums.end());
  return minimums;
}

int first_within(const std::vector<ParameterSearch::Entry>& frontier, double budget) {
  const auto found = std::ranges::find_if(
      frontier, [&](const auto& entry) { return entry.outcome.spent <= budget; });
  return static_cast<int>(std::min(found, frontier.end() - 1) - frontier.begin());
}

}  // namespace

ScalerTuning::ScalerTuning(const TenantPast& past, const ScalingGoal& goal)
    : past_(&past),
      goal_(goal),
      rough_size_(find_static_size(past, goal.budget, Fidelity::fast, 1)),
      minimums_(minimums_to_try(past.tenant().fewest_replicas(), rough_size_.replicas)) {}

double ScalerTuning::highest_safe_load() const {
  return past_->steady_load().highest_load_within(past_->tenant().slo, static_size());
}

Choice ScalerTuning::choice_of(const Grid& grid, const ParameterSearch::Setting& setting) const {
  Choice choice{grid.method, grid.settings(setting)};
  choice.settings["min_replicas"] = minimums_[setting.parameters.back()];
  return choice;
}

ParameterSearch::Outcome ScalerTuning::outcome_of(const Choice& scale) const {
  const TenantTrial trial = past_->trial(scale, Fidelity::fast);
  const Window window = fitted_window(past_->history());
  const double starts = trial.starts_an_hour * (window.end - window.start) / hour_s;
  return {trial.spent, trial.pod_hours + starts * goal_.start_cost_s / hour_s};
}

// From the lowest minimum up, until the minimum alone costs more than the best so far.
ParameterSearch ScalerTuning::scan(const Grid& grid) const {
  const auto at_minimum = [](ParameterSearch::Parameters parameters, int minimum) {
    parameters.push_back(minimum);
    return parameters;
  };
  const int highest = static_cast<int>(minimums_.size()) - 1;
  ParameterSearch search({.value_counts = at_minimum(grid.value_counts, highest + 1),
                          .safety_levels = grid.safety_levels,
                          .trial =
                              [this, &grid](const ParameterSearch::Setting& setting) {
                                return outcome_of(choice_of(grid, setting));
                              }},
                         {at_minimum(grid.starting_points.front(), highest), grid.likely_safety});
  const double hours = past_->history().length_s / hour_s;
  const auto try_at = [&](int minimum, std::span<const ParameterSearch::Parameters> starts) {
    std::vector<ParameterSearch::Parameters> points;
    for (const ParameterSearch::Parameters& parameters : starts) {
      points.push_back(at_minimum(parameters, minimum));
    }
    search.try_points(points, rough_size_.budget);
  };
  // A rough fit finds the minimum with the first starting point, and tries the others only there.
  const std::span starts(grid.starting_points);
  const std::size_t scanned = goal_.effort == Effort::full ? starts.size() : 1;
  int previous = -1;
  for (const int sixths : {0, 1, 2, 3, 4, 5}) {
    const int minimum = grid.tries_minimums ? highest * sixths / 6 : 0;
    const ParameterSearch::Outcome best = search.best(rough_size_.budget).outcome;
    const bool can_win = best.spent > rough_size_.budget || minimums_[minimum] * hours < best.cost;
    if (minimum == std::exchange(previous, minimum) || !can_win) {
      continue;
    }
    try_at(minimum, starts.first(scanned));
  }
  try_at(search.best(rough_size_.budget).setting.parameters.back(), starts.subspan(scanned));
  return search;
}

Json ScalerTuning::confirm(const Grid& grid, ParameterSearch& search) const {
  const auto exact_size = [&] {
    return find_static_size(*past_, goal_.budget, Fidelity::exact, rough_size_.replicas);
  };
  const double budget = rough_size_.budget > goal_.budget ? exact_size().budget : goal_.budget;
  const auto exact_spent = [&](const ParameterSearch::Entry& entry) {
    return past_->trial(choice_of(grid, entry.setting), Fidelity::exact).spent;
  };

  // The fast world is biased. One exact run shows by how much, and the search is aimed again.
  std::vector<ParameterSearch::Entry> frontier = search.frontier();
  const ParameterSearch::Entry probe = frontier[first_within(frontier, rough_size_.budget)];
  constexpr double negligible = 0.02;
  constexpr double slight_bias = 1.1;
  const double bias = (probe.outcome.spent + negligible) / (exact_spent(probe) + negligible);
  if (exact_spent(probe) <= budget && bias <= slight_bias) {
    return choice_of(grid, probe.setting).settings;
  }
  const double rough_budget = budget * std::clamp(bias, 0.1, 10.0);
  search.refine(rough_budget);

  frontier = search.frontier();
  const int count = static_cast<int>(frontier.size());
  const int found = first_passing(count, first_within(frontier, rough_budget),
                                  [&](int at) { return exact_spent(frontier[at]) <= budget; });
  Json settings = choice_of(grid, frontier[std::min(found, count - 1)].setting).settings;
  if (found == count) {
    settings["min_replicas"] = exact_size().replicas;
  }
  return settings;
}

Json ScalerTuning::fit(const Grid& grid) const {
  ParameterSearch search = scan(grid);
  if (goal_.effort == Effort::full) {
    search.refine(rough_size_.budget);
  }
  if (goal_.fidelity == Fidelity::exact) {
    return confirm(grid, search);
  }
  const std::vector<ParameterSearch::Entry> frontier = search.frontier();
  return choice_of(grid, frontier[first_within(frontier, rough_size_.budget)].setting).settings;
}

}  // namespace edgewise
