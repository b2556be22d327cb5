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

int first_within(const std::vector<KnobSearch::Entry>& frontier, double budget) {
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

Choice ScalerTuning::choice_of(const Knobs& knobs, const KnobSearch::Setting& setting) const {
  Choice choice{knobs.method, knobs.settings(setting)};
  choice.settings["min_replicas"] = minimums_[setting.shape.back()];
  return choice;
}

// From the lowest minimum up, until the minimum alone costs more than the best so far.
KnobSearch ScalerTuning::survey(const Knobs& knobs) const {
  const auto at_minimum = [](KnobSearch::Shape shape, int minimum) {
    shape.push_back(minimum);
    return shape;
  };
  const int highest = static_cast<int>(minimums_.size()) - 1;
  KnobSearch search({.positions = at_minimum(knobs.positions, highest + 1),
                     .rungs = knobs.rungs,
                     .trial =
                         [this, &knobs](const KnobSearch::Setting& setting) {
                           const TenantTrial trial =
                               past_->trial(choice_of(knobs, setting), Fidelity::fast);
                           return KnobSearch::Outcome{trial.spent, trial.pod_hours};
                         }},
                    {at_minimum(knobs.to_survey.front(), highest), knobs.likely_rung});
  const double hours = past_->history().length_s / hour_s;
  int previous = -1;
  for (const int sixths : {0, 1, 2, 3, 4, 5}) {
    const int minimum = knobs.surveys_minimums ? highest * sixths / 6 : 0;
    const KnobSearch::Outcome best = search.best(rough_size_.budget).outcome;
    const bool can_win = best.spent > rough_size_.budget || minimums_[minimum] * hours < best.cost;
    if (minimum == std::exchange(previous, minimum) || !can_win) {
      continue;
    }
    std::vector<KnobSearch::Shape> shapes;
    shapes.reserve(knobs.to_survey.size());
    for (const KnobSearch::Shape& shape : knobs.to_survey) {
      shapes.push_back(at_minimum(shape, minimum));
    }
    search.try_shapes(shapes, rough_size_.budget);
  }
  return search;
}

Json ScalerTuning::confirm(const Knobs& knobs, KnobSearch& search) const {
  const auto exact_size = [&] {
    return find_static_size(*past_, goal_.budget, Fidelity::exact, rough_size_.replicas);
  };
  const double budget = rough_size_.budget > goal_.budget ? exact_size().budget : goal_.budget;
  const auto exact_spent = [&](const KnobSearch::Entry& entry) {
    return past_->trial(choice_of(knobs, entry.setting), Fidelity::exact).spent;
  };

  // The fast world is biased. One exact run shows by how much, and the search is aimed again.
  std::vector<KnobSearch::Entry> frontier = search.frontier();
  const KnobSearch::Entry probe = frontier[first_within(frontier, rough_size_.budget)];
  constexpr double negligible = 0.02;
  constexpr double slight_bias = 1.1;
  const double bias = (probe.outcome.spent + negligible) / (exact_spent(probe) + negligible);
  if (exact_spent(probe) <= budget && bias <= slight_bias) {
    return choice_of(knobs, probe.setting).settings;
  }
  const double rough_budget = budget * std::clamp(bias, 0.1, 10.0);
  search.refine(rough_budget);

  frontier = search.frontier();
  const int count = static_cast<int>(frontier.size());
  const int found = first_passing(count, first_within(frontier, rough_budget),
                                  [&](int at) { return exact_spent(frontier[at]) <= budget; });
  Json settings = choice_of(knobs, frontier[std::min(found, count - 1)].setting).settings;
  if (found == count) {
    settings["min_replicas"] = exact_size().replicas;
  }
  return settings;
}

Json ScalerTuning::fit(const Knobs& knobs) const {
  KnobSearch search = survey(knobs);
  if (goal_.fidelity == Fidelity::exact) {
    search.refine(rough_size_.budget);
    return confirm(knobs, search);
  }
  const std::vector<KnobSearch::Entry> frontier = search.frontier();
  return choice_of(knobs, frontier[first_within(frontier, rough_size_.budget)].setting).settings;
}

}  // namespace edgewise
