#include "planner/evaluate/remedies.h"

#include <tbb/parallel_invoke.h>

#include <algorithm>
#include <map>

#include "planner/evaluate/looser_slos.h"
#include "planner/evaluate/remedy_ladders.h"
#include "planner/replay/replay.h"
#include "planner/replay/trials.h"
#include "policy/tuning/bisection.h"

namespace edgewise {
namespace {

// The ladders share this many plans, but each gets enough to go a step either way from its guess.
constexpr std::size_t plans_for_all_ladders = 8;
constexpr std::size_t fewest_plans_a_ladder = 3;
// Misses that differ by less than this factor are about the same.
constexpr double notable_factor = 1.1;

// To some tenant that missed. One that misses by far must not hide what is done for another.
bool has_helped(const Score& before, const Score& after) {
  return !std::ranges::equal(
      before.tenants, after.tenants, [](const TenantScore& was, const TenantScore& is) {
        return was.slo_met || notable_factor * (is.budget_spent - 1) > was.budget_spent - 1;
      });
}

// Finds the lowest step of a ladder with which a plan holds, in few plans.
class LadderClimb {
 public:
  LadderClimb(RemedyLadder ladder, std::size_t most_plans, const Evaluation& missed,
              const Replanner& replanner)
      : ladder_(std::move(ladder)),
        most_plans_(most_plans + ladder_.steps_tried_first),
        missed_(&missed),
        replanner_(&replanner) {}

  // If none holds, the highest that was tried.
  std::optional<PlannedChange> run(const Site& site) && {
    int first = 0;
    while (first < ladder_.steps_tried_first && !is_high_enough(first)) {
      ++first;
    }
    if (first == ladder_.steps_tried_first) {
      drop_refused_steps();
      guess_ = guess_from_fast_replays(site);
      first_passing(ladder_.steps - first, *guess_ - first,
                    [&](int above) { return is_high_enough(first + above); });
    }
    if (plans_.empty()) {
      return std::nullopt;
    }
    const auto held = std::ranges::find_if(plans_, has_held);
    return (held != plans_.end() ? held : std::prev(plans_.end()))->second;
  }

 private:
  static bool has_held(const std::pair<const int, PlannedChange>& plan) {
    return plan.second.score.slo_met;
  }

  // Such as minimums that no longer fit.
  void drop_refused_steps() {
    ladder_.steps = first_passing(ladder_.steps, ladder_.steps - 1, [&](int step) {
      return !replanner_->scenario_with(ladder_.change_at(step));
    });
  }

  // The first step at which the missed policy does about as well as at the top.
  int guess_from_fast_replays(const Site& site) const {
    if (ladder_.steps < 2) {
      return 0;
    }
    const std::uint64_t seed = replanner_->options().seed;
    const std::vector<SteadyLoad> steady = steady_loads_of(site, seed);
    Policy policy = missed_->verdict().policy;
    policy.share = {first_come};  // its shares were of the site as it was
    const auto score_at = [&](int step) {
      std::optional<Scenario> as_written = replanner_->scenario_with(ladder_.change_at(step));
      if (!as_written) {
        return missed_->verdict().score();
      }
      const Scenario changed =
          with_tenants_kept(std::move(*as_written), missed_->model_check.tenants_that_disagree());
      const Window& window = changed.held_out;
      const Recording recording =
          replay(changed.site, changed.history, window, policy, {.seed = seed, .fluid = steady});
      return score_of(changed.site, recording, window);
    };
    const Score at_top = score_at(ladder_.steps - 1);
    return first_passing(ladder_.steps - 1, 0,
                         [&](int step) { return !has_helped(score_at(step), at_top); });
  }

  // Nothing has held, and the last step, which was past the guess, did not help.
  bool is_hopeless() const {
    if (!guess_ || plans_.size() < 2 || std::ranges::any_of(plans_, has_held)) {
      return false;
    }
    const auto last = plans_.rbegin();
    return last->first >= *guess_ && !has_helped(std::next(last)->second.score, last->second.score);
  }

  // Once no more plans are to be made, every step passes, which ends the search.
  bool is_high_enough(int step) {
    if (plans_.size() >= most_plans_ || is_hopeless()) {
      return true;
    }
    std::optional<PlannedChange> planned = replanner_->plan_with(ladder_.change_at(step));
    return !planned || has_held(*plans_.emplace(step, std::move(*planned)).first);
  }

  RemedyLadder ladder_;
  std::size_t most_plans_;
  const Evaluation* missed_;
  const Replanner* replanner_;
  std::optional<int> guess_;
  std::map<int, PlannedChange> plans_;  // by step
};

using Plans = std::vector<std::optional<PlannedChange>>;

// Tenants may miss for different reasons. If no kind is enough, those that helped go together.
std::optional<PlannedChange> plan_with_those_that_helped(const Plans& plans, const Score& missed,
                                                         const Replanner& replanner) {
  std::vector<SiteChange> parts;
  for (const std::optional<PlannedChange>& planned : plans) {
    if (planned && planned->score.slo_met) {
      return std::nullopt;
    }
    if (planned && has_helped(missed, planned->score)) {
      parts.push_back(planned->change);
    }
  }
  return parts.size() > 1 ? replanner.plan_with(all_together(parts)) : std::nullopt;
}

// The lowest energy comes first.
Plans climb_ladders(const Scenario& scenario, const Evaluation& evaluation,
                    const Replanner& replanner) {
  const std::vector<RemedyLadder> ladders = remedy_ladders(scenario, evaluation.verdict());
  Plans plans(ladders.size());
  for_each_in_parallel(plans.size(), [&](std::size_t at) {
    const std::size_t most_plans =
        std::max(fewest_plans_a_ladder, plans_for_all_ladders / ladders.size());
    plans[at] = LadderClimb(ladders[at], most_plans, evaluation, replanner).run(scenario.site);
  });
  plans.push_back(plan_with_those_that_helped(plans, evaluation.verdict().score(), replanner));
  std::ranges::stable_sort(plans, {},
                           [](const auto& one) { return one ? one->score.energy_kwh : never; });
  return plans;
}

}  // namespace

PlannedChanges remedies_for(const Scenario& scenario, const Evaluation& evaluation,
                            const Replanner& replanner) {
  replanner.options().progress("Looking for remedies");
  Plans plans;
  std::optional<PlannedChange> looser;
  tbb::parallel_invoke([&] { plans = climb_ladders(scenario, evaluation, replanner); },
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
