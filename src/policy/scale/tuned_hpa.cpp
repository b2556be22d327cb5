// `tuned-hpa`: an HPA whose settings are searched on the past. The fast world ranks them from
// cheap to safe, and the exact world finds the first that keeps to the budget.
#include <algorithm>

#include "policy/ladder.h"
#include "policy/scale/hpa.h"
#include "policy/scale/hpa_shortlist.h"
#include "policy/scale/static.h"

namespace edgewise {
namespace {

using Frontier = std::vector<HpaShortlist::Entry>;

int first_within(const Frontier& frontier, double budget) {
  const auto found = std::ranges::find_if(
      frontier, [&](const auto& entry) { return entry.rough.spent <= budget; });
  return static_cast<int>(std::min(found, frontier.end() - 1) - frontier.begin());
}

// Drops each entry that a safer one all but matches in cost: that safety is nearly free.
Frontier without_near_ties(const Frontier& frontier) {
  constexpr double nearly_free = 0.005;
  Frontier kept;
  double cheapest_of_run = 0;
  for (const HpaShortlist::Entry& entry : frontier) {
    if (!kept.empty() && entry.rough.pod_hours <= cheapest_of_run * (1 + nearly_free)) {
      kept.back() = entry;
    } else {
      kept.push_back(entry);
      cheapest_of_run = entry.rough.pod_hours;
    }
  }
  return kept;
}

Json fit_tuned_hpa(const TenantPast& past, const ScalingGoal& goal) {
  const StaticSize rough_size = find_static_size(past, goal.budget, Fidelity::fast, 1);
  const StaticSize size = find_static_size(past, goal.budget, Fidelity::exact, rough_size.replicas);
  const auto exact_spent = [&](const Choice& choice) {
    return past.trial(choice, Fidelity::exact).spent;
  };

  HpaShortlist shortlist(past, goal.within_request, size.replicas);
  shortlist.survey(rough_size.budget);
  shortlist.refine(rough_size.budget);

  // The fast world is biased. One exact run shows by how much, and the search is aimed again.
  Frontier frontier = shortlist.frontier();
  const HpaShortlist::Entry probe = frontier[first_within(frontier, rough_size.budget)];
  constexpr double negligible = 0.02;
  const double bias = (probe.rough.spent + negligible) / (exact_spent(probe.choice) + negligible);
  const double rough_budget = size.budget * std::clamp(bias, 0.1, 10.0);
  shortlist.refine(rough_budget);

  frontier = without_near_ties(shortlist.frontier());
  const int count = static_cast<int>(frontier.size());
  const int found = first_passing(count, first_within(frontier, rough_budget), [&](int at) {
    return exact_spent(frontier[at].choice) <= size.budget;
  });
  if (found < count) {
    return frontier[found].choice.settings;
  }
  Json never_below_static_size = frontier.back().choice.settings;
  never_below_static_size["min_replicas"] = size.replicas;
  return never_below_static_size;
}

}  // namespace

ScalingMethod tuned_hpa_scaling() {
  return {
      .name = "tuned-hpa", .fit = fit_tuned_hpa, .start = start_hpa, .as_hpa = hpa_from_settings};
}

}  // namespace edgewise
