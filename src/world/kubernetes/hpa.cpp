#include "world/kubernetes/hpa.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace edgewise {
namespace {

constexpr std::int64_t microseconds_per_s = 1'000'000;

}  // namespace

Hpa::Outcome Hpa::reconcile(const HpaSpec& spec, const HpaReading& reading) {
  now_ = std::llround(reading.now * microseconds_per_s);
  const int current = reading.replicas;
  if (recommendations_.empty()) {
    recommendations_.push_back({now_, current});
  }
  if (current == 0) {
    return {.desired = 0};
  }

  Outcome outcome{.desired = current};
  if (current >= spec.min_replicas && current <= spec.max_replicas) {
    outcome.proposal = propose_replicas(spec, reading);
  }
  if (outcome.proposal) {
    outcome.desired = spec.behavior
                          ? shape_with_behavior(*spec.behavior, *outcome.proposal, current)
                          : shape_without_behavior(*outcome.proposal, current);
  }
  outcome.desired = std::clamp(outcome.desired, spec.min_replicas, spec.max_replicas);

  if (spec.behavior && outcome.desired > current) {
    store_event(ups_, spec.behavior->up, outcome.desired - current);
  } else if (spec.behavior && outcome.desired < current) {
    store_event(downs_, spec.behavior->down, current - outcome.desired);
  }
  return outcome;
}

// Stores the proposal, and gives the lowest in the up window and the highest in the down window.
// As upstream, it overwrites the last expired slot: which one shows when a window is lengthened.
Hpa::Range Hpa::recommend(int proposal, int up_window_s, int down_window_s) {
  const Microseconds up_cutoff = now_ - up_window_s * microseconds_per_s;
  const Microseconds down_cutoff = now_ - down_window_s * microseconds_per_s;
  Range range{proposal, proposal};
  Recommendation* reusable = nullptr;
  for (Recommendation& earlier : recommendations_) {
    if (earlier.time > up_cutoff) {
      range.lowest = std::min(range.lowest, earlier.replicas);
    }
    if (earlier.time > down_cutoff) {
      range.highest = std::max(range.highest, earlier.replicas);
    } else if (earlier.time <= up_cutoff) {
      reusable = &earlier;
    }
  }
  (reusable ? *reusable : recommendations_.emplace_back()) = {now_, proposal};
  return range;
}

// The highest recommendation is not limited to `current`, so one spike keeps scaling up after it.
int Hpa::shape_without_behavior(int proposal, int current) {
  return std::min(recommend(proposal, 0, default_down_window_s).highest, std::max(2 * current, 4));
}

int Hpa::shape_with_behavior(const HpaBehavior& behavior, int proposal, int current) {
  const Range range = recommend(proposal, behavior.up.window_s, behavior.down.window_s);
  const int wanted = std::clamp(current, range.lowest, range.highest);
  if (wanted > current) {
    return std::min(wanted, furthest_allowed(behavior.up, current, +1));
  }
  if (wanted < current) {
    return std::max(wanted, furthest_allowed(behavior.down, current, -1));
  }
  return current;
}

int Hpa::furthest_allowed(const HpaRules& rules, int current, int direction) const {
  if (rules.select == HpaRules::Select::disabled) {
    return current;
  }
  const bool takes_biggest = rules.select == HpaRules::Select::max;
  double move = takes_biggest ? 0 : std::numeric_limits<double>::infinity();
  for (const HpaPolicy& policy : rules.policies) {
    const double base =
        current - size_of_recent(ups_, policy.period_s) + size_of_recent(downs_, policy.period_s);
    double limit = base + direction * policy.value;
    if (policy.kind == HpaPolicy::Kind::percent) {
      limit = direction > 0 ? std::ceil(base * (1 + policy.value / 100.0))
                            : std::trunc(base * (1 - policy.value / 100.0));
    }
    const double allowed = direction * (limit - current);
    move = takes_biggest ? std::max(move, allowed) : std::min(move, allowed);
  }
  constexpr double longest_move = 1e9;  // keeps the sum within an int
  return current + direction * static_cast<int>(std::clamp(move, 0.0, longest_move));
}

int Hpa::size_of_recent(const std::vector<ScaleEvent>& events, int period_s) const {
  int size = 0;
  for (const ScaleEvent& event : events) {
    size += now_ - event.time < period_s * microseconds_per_s ? event.size : 0;
  }
  return size;
}

// An event may be overwritten once its own direction has no use for it, even if a longer period of
// the other direction still has.
void Hpa::store_event(std::vector<ScaleEvent>& events, const HpaRules& rules, int size) const {
  const int longest_s = std::ranges::max(rules.policies, {}, &HpaPolicy::period_s).period_s;
  ScaleEvent* reusable = nullptr;
  for (ScaleEvent& event : events) {
    event.reusable = event.reusable || now_ - event.time >= longest_s * microseconds_per_s;
    reusable = event.reusable ? &event : reusable;
  }
  (reusable ? *reusable : events.emplace_back()) = {now_, size, false};
}

}  // namespace edgewise
