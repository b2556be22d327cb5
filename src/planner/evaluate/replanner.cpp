#include "planner/evaluate/replanner.h"

#include <fmt/format.h>
#include <tbb/task_arena.h>

#include "model/errors.h"
#include "planner/evaluate/evaluation.h"
#include "planner/evaluate/refusals.h"

namespace edgewise {

std::optional<Scenario> Replanner::scenario_with(const SiteChange& change) const {
  try {
    Scenario scenario = read_(change.set);
    if (!scenario.workloads.empty()) {
      apply_hosting(plan_hosting(scenario, hosting_), scenario);
    }
    if (refusals_of(scenario.site, search_).empty()) {
      return scenario;
    }
  } catch (const UnplaceableWorkloads&) {
    return std::nullopt;
  } catch (const InputError& error) {
    // A demand file may have gone since it was first read. The plan itself is still good.
    search_.progress(fmt::format("warning: cannot try {}: {}", change.what, error.what()));
  }
  return std::nullopt;
}

std::optional<PlannedChange> Replanner::plan_with(SiteChange change) const {
  const std::optional<Scenario> as_written = scenario_with(change);
  if (!as_written) {
    return std::nullopt;
  }
  search_.progress("Planning again with " + change.what);
  SearchOptions quiet = search_;
  quiet.progress = SearchOptions().progress;
  quiet.share_done = SearchOptions().share_done;
  // A thread that waits within this search must not take up another, and so hold this one up.
  return tbb::this_task_arena::isolate([&] {
    const Scenario scenario = with_tenants_kept(
        *as_written, check_model(*as_written, quiet.seed).tenants_that_disagree());
    const SearchResult found =
        search_policies(scenario.site, past_of(scenario.history, scenario.held_out), quiet);
    const auto result = std::make_shared<const Result>(
        replay_held_out(scenario, found.candidates[found.recommended].policy, {quiet.seed}));
    return PlannedChange{std::move(change), scenario.site, result->score(), result};
  });
}

}  // namespace edgewise
