#include "planner/search/fewest_pods.h"

#include <algorithm>

#include "planner/search/search_options.h"

namespace edgewise {
namespace {

// A method that needs the controller must save this much over one that Kubernetes runs by itself,
// as it adds something that can fail.
constexpr double controller_handicap = 1.02;
// Small enough only to settle a tie, for the tuned HPA, which operators already know.
constexpr double non_rival_handicap = 1.005;
// A rough fit tries few settings. A full one is assumed to save no more than this share of the
// pod-hours, so a method that is further behind is not fitted again.
constexpr double most_gain_from_refining = 0.15;

// Lower is better: first how far it is over its budget, and then its pod-hours.
using PodPrice = std::pair<double, double>;

std::pair<PodPrice, Choice> priced_fit(const TenantFits& fits, const ScalingMethod& method,
                                       Effort effort) {
  // The rival is always needed exactly, and an agent costs too much to train twice.
  const bool is_exact =
      effort == Effort::full || method.name == rival_scaling || method.only_when_named;
  const ScalingGoal goal{.budget = tuning_budget(method),
                         .fidelity = is_exact ? Fidelity::exact : Fidelity::fast,
                         .effort = is_exact ? Effort::full : Effort::rough};
  const Choice choice = fits.fit(method, goal);
  const TenantTrial trial = fits.alone().trial(choice, goal.fidelity);
  const double handicap = (method.needs_controller ? controller_handicap : 1) *
                          (method.name == rival_scaling ? 1 : non_rival_handicap);
  return {{trial.spent <= trial.margins.tuning ? 0 : trial.spent / trial.margins.site,
           trial.pod_hours * handicap},
          choice};
}

}  // namespace

// The exact world is asked about the fast world's first choice, and then about any other that may
// still be better.
Choice scaler_with_fewest_pods(const TenantFits& fits,
                               std::span<const ScalingMethod* const> methods) {
  std::vector<std::pair<PodPrice, std::size_t>> ranking(methods.size());
  for_each_in_parallel(methods.size(), [&](std::size_t at) {
    ranking[at] = {priced_fit(fits, *methods[at], Effort::rough).first, at};
  });
  std::ranges::sort(ranking);
  Choice best;
  PodPrice least{never, never};
  for (const auto& [rough, at] : ranking) {
    if (PodPrice(rough.first, rough.second * (1 - most_gain_from_refining)) >= least) {
      break;
    }
    if (auto [price, choice] = priced_fit(fits, *methods[at], Effort::full); price < least) {
      least = price;
      best = std::move(choice);
    }
  }
  return best;
}

}  // namespace edgewise
