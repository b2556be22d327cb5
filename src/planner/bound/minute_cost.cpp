#include "planner/bound/minute_cost.h"

#include <algorithm>
#include <utility>

namespace edgewise {
namespace {

std::vector<ServerNeed::Use> uses_of_cores(std::size_t tenants) {
  std::vector<ServerNeed::Use> uses;
  uses.reserve(tenants);
  for (std::size_t tenant = 0; tenant < tenants; ++tenant) {
    uses.push_back({tenant, 0, 1});
  }
  return uses;
}

}  // namespace

MinuteCost::Shedding::Shedding(std::span<const ServerNeed::Use> uses,
                               std::span<const ByAllowance> prices)
    : freed_(2 * uses.size() + 1), costs_(freed_.size()) {
  for (const ServerNeed::Use& use : uses) {
    const auto [late, lost] = prices[use.tenant];
    steps_.push_back({use, false, late / use.per_core});
    steps_.push_back({use, true, (late + lost) / use.per_core});
  }
  std::ranges::stable_sort(steps_, {}, &Step::price);
}

void MinuteCost::Shedding::enter(std::span<const DueWork::Due> due) {
  if (std::exchange(entered_, due.data()) == due.data()) {
    return;
  }
  for (std::size_t at = 0; at < steps_.size(); ++at) {
    const auto& [use, is_lost, price] = steps_[at];
    const auto [or_late, or_lost] = due[use.tenant];
    const double lost = std::max(0.0, or_lost - use.free_cores);
    const double cores = is_lost ? lost : std::max(0.0, or_late - use.free_cores) - lost;
    freed_[at + 1] = freed_[at] + cores * use.per_core;
    costs_[at + 1] = costs_[at] + cores * use.per_core * price;
  }
}

double MinuteCost::Shedding::freed_for_less_than(Watts price) const {
  return freed_[std::ranges::lower_bound(steps_, price, {}, &Step::price) - steps_.begin()];
}

Watts MinuteCost::Shedding::cost_of(double shortage) const {
  constexpr double rounding = 1e-9;
  if (shortage <= 0) {
    return 0;
  }
  if (shortage >= most()) {
    return shortage > most() * (1 + rounding) + rounding ? never : costs_.back();
  }
  const auto step = std::ranges::upper_bound(freed_, shortage) - freed_.begin() - 1;
  return costs_[step] + (shortage - freed_[step]) * steps_[step].price;
}

void MinuteCost::Shedding::add_misses(double shortage, std::span<ByAllowance> missed_s) const {
  for (std::size_t at = 0; at < steps_.size() && freed_[at] < shortage; ++at) {
    const Step& step = steps_[at];
    const double cores = (std::min(shortage, freed_[at + 1]) - freed_[at]) / step.use.per_core;
    missed_s[step.use.tenant].late += cores * minute_s;
    missed_s[step.use.tenant].lost += step.is_lost ? cores * minute_s : 0;
  }
}

MinuteCost::MinuteCost(const Relaxation& relaxation, std::span<const ByAllowance> prices)
    : relaxation_(&relaxation),
      for_cores_(uses_of_cores(prices.size()), prices),
      worth_doing_(relaxation.tiers.size()) {
  for (const Relaxation::Limit& limit : relaxation.limits) {
    for_limits_.emplace_back(limit.need.uses, prices);
  }
}

void MinuteCost::enter(std::size_t minute) {
  minute_ = minute;
  for_cores_.enter(relaxation_->work.in(minute));
  for (std::size_t tier = 0; tier < worth_doing_.size(); ++tier) {
    worth_doing_[tier] =
        for_cores_.most() - for_cores_.freed_for_less_than(relaxation_->tiers[tier].extra_per_core);
  }
}

// The dearest work goes to the cheapest cores, for as long as they cost less than its price.
MinuteCost::Outcome MinuteCost::outcome_for_cores(std::size_t state) const {
  Watts cost = 0;
  double done = 0;
  for (std::size_t tier = 0; tier < worth_doing_.size() && done < worth_doing_[tier]; ++tier) {
    const auto& [extra_per_core, cores] = relaxation_->tiers[tier];
    const double reached = std::min(cores[state], worth_doing_[tier]);
    cost += (reached - done) * extra_per_core;
    done = reached;
  }
  const double shortage = for_cores_.most() - done;
  return {cost + for_cores_.cost_of(shortage), &for_cores_, shortage};
}

MinuteCost::Outcome MinuteCost::outcome_in(std::size_t state) {
  Outcome worst = outcome_for_cores(state);
  for (std::size_t index = 0; index < for_limits_.size(); ++index) {
    const auto& [need, capacity] = relaxation_->limits[index];
    if (const double shortage = need.by_minute[minute_] - capacity[state]; shortage > 0) {
      Shedding& shedding = for_limits_[index];
      shedding.enter(relaxation_->work.in(minute_));
      if (const Watts cost = shedding.cost_of(shortage); cost >= worst.cost) {
        worst = {cost, &shedding, shortage};
      }
    }
  }
  return worst;
}

Watts MinuteCost::in_state(std::size_t state) {
  const Watts idle = relaxation_->idle[state];
  return idle == never ? never : idle + outcome_in(state).cost;
}

void MinuteCost::add_misses(std::size_t state, std::span<ByAllowance> missed_s) {
  const Outcome outcome = outcome_in(state);
  outcome.shedding->add_misses(outcome.shortage, missed_s);
}

}  // namespace edgewise
