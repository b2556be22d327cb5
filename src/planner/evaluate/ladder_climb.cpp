#include "planner/evaluate/ladder_climb.h"

#include <algorithm>
#include <map>

#include "planner/replay/replay.h"
#include "policy/tuning/bisection.h"

namespace edgewise {
namespace {

// Such as minimums that no longer fit.
void drop_refused_steps(RemedyLadder& ladder, const Replanner& replanner) {
  ladder.steps = first_passing(ladder.steps, ladder.steps - 1, [&](int step) {
    return !replanner.scenario_with(ladder.change_at(step));
  });
}

// The first step at which the missed policy does about as well as at the top, in the fast world.
// Nothing if it does no better at the top than with no change.
std::optional<int> guessed_step(const RemedyLadder& ladder, const MissedPlan& missed) {
  if (ladder.steps == 0) {
    return std::nullopt;
  }
  const std::uint64_t seed = missed.replanner->options().seed;
  const std::vector<SteadyLoad> steady = steady_loads_of(missed.scenario->site, seed);
  Policy policy = missed.result->policy;
  policy.share = {first_come};  // its shares were of the site as it was
  const auto score_on = [&](const Scenario& scenario) {
    const Window& window = scenario.held_out;
    const Recording recording =
        replay(scenario.site, scenario.history, window, policy, {.seed = seed, .fluid = steady});
    return score_of(scenario.site, recording, window);
  };
  const Score unchanged = score_on(*missed.scenario);
  const auto score_at = [&](int step) {
    std::optional<Scenario> changed = missed.replanner->scenario_with(ladder.change_at(step));
    return changed ? score_on(with_tenants_kept(std::move(*changed), missed.kept)) : unchanged;
  };
  const Score at_top = score_at(ladder.steps - 1);
  // The fast world may not see the miss at all, and then says nothing against the ladder.
  if (!unchanged.slo_met && !has_helped(unchanged, at_top)) {
    return std::nullopt;
  }
  return first_passing(ladder.steps - 1, 0,
                       [&](int step) { return !has_helped(score_at(step), at_top); });
}

class LadderClimb {
 public:
  LadderClimb(RemedyLadder ladder, const MissedPlan& missed, std::size_t most_plans)
      : ladder_(std::move(ladder)),
        missed_(&missed),
        most_plans_(most_plans + ladder_.steps_tried_first) {}

  std::optional<PlannedChange> run() && {
    int first = 0;
    while (first < ladder_.steps_tried_first && !is_high_enough(first)) {
      ++first;
    }
    if (first == ladder_.steps_tried_first) {
      drop_refused_steps(ladder_, *missed_->replanner);
      guess_ = guessed_step(ladder_, *missed_).value_or(0);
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

  // Nothing has held, and the last step, which was not below the guess, did not help.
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
    std::optional<PlannedChange> planned = missed_->replanner->plan_with(ladder_.change_at(step));
    return !planned || has_held(*plans_.emplace(step, std::move(*planned)).first);
  }

  RemedyLadder ladder_;
  const MissedPlan* missed_;
  std::size_t most_plans_;
  std::optional<int> guess_;
  std::map<int, PlannedChange> plans_;  // by step
};

}  // namespace

bool has_helped(const Score& before, const Score& after) {
  constexpr double notable_factor = 1.1;
  return !std::ranges::equal(
      before.tenants, after.tenants, [](const TenantScore& was, const TenantScore& is) {
        return was.slo_met || notable_factor * (is.budget_spent - 1) > was.budget_spent - 1;
      });
}

std::optional<PlannedChange> climb(RemedyLadder ladder, const MissedPlan& missed,
                                   std::size_t most_plans) {
  return LadderClimb(std::move(ladder), missed, most_plans).run();
}

std::optional<int> ample_step(RemedyLadder ladder, const MissedPlan& missed) {
  drop_refused_steps(ladder, *missed.replanner);
  const std::optional<int> guess = guessed_step(ladder, missed);
  return guess ? std::optional(std::min(*guess + 1, ladder.steps - 1)) : std::nullopt;
}

}  // namespace edgewise
