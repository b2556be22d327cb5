#include "planner/evaluate/remedies.h"

#include <tbb/parallel_invoke.h>

#include <algorithm>
#include <set>

#include "planner/evaluate/ladder_climb.h"
#include "planner/evaluate/looser_slos.h"
#include "planner/replay/trials.h"

namespace edgewise {
namespace {

// The ladders share this many plans, but each gets enough to go a step either way from its guess.
constexpr std::size_t plans_for_all_ladders = 8;
constexpr std::size_t fewest_plans_a_ladder = 3;

using Plans = std::vector<std::optional<PlannedChange>>;

// One shortage can hide another: with more servers, the pods may now wait for them to boot. This
// adds to `base` a guess at each other kind that its own misses point to, and plans once.
std::optional<PlannedChange> plan_with_what_is_still_short(const PlannedChange& base,
                                                           const std::set<Shortage>& mended,
                                                           const MissedPlan& first) {
  const Replanner& replanner = *first.replanner;
  std::optional<Scenario> as_written = replanner.scenario_with(base.change);
  if (!as_written) {
    return std::nullopt;
  }
  const Scenario scenario = with_tenants_kept(std::move(*as_written), first.kept);
  const MissedPlan missed{&scenario, base.result.get(), first.kept, &replanner};
  std::vector<SiteChange> parts{base.change};
  for (const RemedyLadder& ladder : remedy_ladders(scenario, *base.result)) {
    if (mended.contains(ladder.shortage)) {
      continue;
    }
    RemedyLadder on_top = ladder;
    on_top.change_at = [&](int step) {
      return all_together({base.change, ladder.change_at(step)});
    };
    if (const std::optional<int> step = ample_step(on_top, missed)) {
      parts.push_back(ladder.change_at(*step));
    }
  }
  return parts.size() > 1 ? replanner.plan_with(all_together(parts)) : std::nullopt;
}

// For when no kind is enough alone. Tenants may miss for different reasons, so those kinds that
// helped go together first.
std::optional<PlannedChange> plan_with_several_kinds(const std::vector<RemedyLadder>& ladders,
                                                     const Plans& plans, const MissedPlan& missed) {
  std::vector<SiteChange> parts;
  std::set<Shortage> mended;
  std::optional<PlannedChange> base;
  for (std::size_t at = 0; at < ladders.size(); ++at) {
    if (plans[at] && has_helped(missed.result->score(), plans[at]->score)) {
      base = plans[at];
      parts.push_back(base->change);
      mended.insert(ladders[at].shortage);
    }
  }
  const bool are_several = parts.size() > 1;
  if (are_several) {
    base = missed.replanner->plan_with(all_together(parts));
  }
  if (!base || base->score.slo_met) {
    return base;
  }
  const std::optional<PlannedChange> further = plan_with_what_is_still_short(*base, mended, missed);
  return further || !are_several ? further : base;
}

// The lowest energy comes first.
Plans climb_ladders(const MissedPlan& missed) {
  const std::vector<RemedyLadder> ladders = remedy_ladders(*missed.scenario, *missed.result);
  Plans plans(ladders.size());
  for_each_in_parallel(plans.size(), [&](std::size_t at) {
    plans[at] = climb(ladders[at], missed,
                      std::max(fewest_plans_a_ladder, plans_for_all_ladders / ladders.size()));
  });
  if (std::ranges::none_of(plans, [](const auto& one) { return one && one->score.slo_met; })) {
    plans.push_back(plan_with_several_kinds(ladders, plans, missed));
  }
  std::ranges::stable_sort(plans, {},
                           [](const auto& one) { return one ? one->score.energy_kwh : never; });
  return plans;
}

}  // namespace

PlannedChanges remedies_for(const Scenario& scenario, const Evaluation& evaluation,
                            const Replanner& replanner) {
  replanner.options().progress("Looking for remedies");
  const MissedPlan missed{&scenario, &evaluation.verdict(),
                          evaluation.model_check.tenants_that_disagree(), &replanner};
  Plans plans;
  std::optional<PlannedChange> looser;
  tbb::parallel_invoke([&] { plans = climb_ladders(missed); },
                       [&] {
                         looser = plan_with_looser_slos(scenario.site, evaluation.verdict().score(),
                                                        replanner);
                       });
  // A looser SLO is last whatever it saves: it mends nothing, and only admits the misses.
  plans.push_back(std::move(looser));

  PlannedChanges remedies;
  for (std::optional<PlannedChange>& planned : plans) {
    if (planned) {
      (planned->score.slo_met ? remedies.useful : remedies.in_vain).push_back(std::move(*planned));
    }
  }
  return remedies;
}

}  // namespace edgewise
