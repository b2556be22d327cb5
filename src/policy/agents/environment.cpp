#include "policy/agents/environment.h"

#include <algorithm>
#include <cmath>

#include "learning/random.h"
#include "model/errors.h"

namespace edgewise {
namespace {

// A remainder of under half a day goes to the last episode.
std::uint64_t episodes_in(const History& history) {
  return std::max(1LL, std::llround(history.length_s / day_s));
}

}  // namespace

AgentEnvironment::AgentEnvironment(const TenantPast& past, const AgentDesign& design,
                                   std::uint64_t seed)
    : past_(&past),
      design_(&design),
      cost_(past),
      seed_(learning::Random(seed)()),
      steering_(past.tenant(), design) {
  decision_.tenants.resize(1);
  if (!begin_episode()) {
    AgentEnvironment::reset();
  }
}

void AgentEnvironment::reset() {
  for (std::uint64_t left = episodes_in(past_->history()); left > 0; --left) {
    ++episode_;
    if (begin_episode()) {
      return;
    }
  }
  throw InputError("tenants." + past_->tenant().name +
                   ".demand: the fitted window has no whole minute to learn from; fill its gaps");
}

// False if the day lies in a gap.
bool AgentEnvironment::begin_episode() {
  const History& history = past_->history();
  const std::uint64_t days = episodes_in(history);
  const Seconds start = day_s * static_cast<double>(episode_ % days);
  const bool is_last = episode_ % days == days - 1;
  window_ = {.warm_up = start, .start = start, .end = is_last ? history.length_s : start + day_s};

  WorldOptions options{.seed = seed_ + episode_};
  if (design_->reward == Reward::cost) {
    options.fluid = std::span(&past_->steady_load(), 1);
  }
  world_ = std::make_unique<World>(past_->site(), history, window_, options);
  steering_ = Steering(past_->tenant(), *design_);
  steering_.watch(world_->observe_at(start).tenants.front(), history.start + start);
  actions_.clear();
  looks_ = 0;
  return run_to_next_decision();
}

// Looks whenever new metrics arrive, as a replay does. False if the episode ends first.
bool AgentEnvironment::run_to_next_decision() {
  const Seconds interval_s = past_->site().metrics.interval_s;
  const Seconds phase = window_.warm_up + std::fmod(past_->site().metrics.lag_s, interval_s);
  while (true) {
    decision_.tenants.front() = ScaleOrder::for_hpa(steering_.hpa());
    world_->apply(decision_);
    const Seconds now = phase + interval_s * static_cast<double>(++looks_);
    if (now >= window_.end) {
      return false;
    }
    if (steering_.watch(world_->observe_at(now).tenants.front(), past_->history().start + now)) {
      return true;
    }
  }
}

learning::Outcome AgentEnvironment::step(int action) {
  actions_.push_back(action);
  steering_.act(action);
  chosen_ = steering_.chosen();
  const bool ran = run_to_next_decision();
  minute_ = steering_.minute();
  if (!ran) {
    return {.ending = learning::Ending::truncated};
  }
  const double reward = design_->reward == Reward::paper
                            ? paper_reward(past_->tenant(), minute_).value_or(0)
                            : cost_.of(minute_, multiplier_);
  const Seconds now =
      window_.warm_up + past_->site().metrics.interval_s * static_cast<double>(looks_);
  const bool has_another_minute = now + minute_s < window_.end;
  return {.reward = static_cast<float>(reward),
          .ending = has_another_minute ? learning::Ending::none : learning::Ending::truncated};
}

void AgentEnvironment::archive(learning::Archive& archive) {
  std::vector<int> actions = actions_;
  archive(multiplier_, episode_);
  archive.growing(actions);
  if (archive.loads()) {
    learning::Archive::require(begin_episode());
    for (const int action : actions) {
      learning::Archive::require(action >= 0 && action < spaces().actions);
      learning::Archive::require(step(action).ending == learning::Ending::none);
    }
  }
}

}  // namespace edgewise
