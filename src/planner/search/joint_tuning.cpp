#include "planner/search/joint_tuning.h"

#include <algorithm>

namespace edgewise {
namespace {

// A smaller gain is within what the placing of pods changes by chance.
constexpr double least_gain = 0.005;

bool is_better(const Assessment& one, const Assessment& other) {
  return one.with_risk() < (1 - least_gain) * other.with_risk();
}

class JointTuning {
 public:
  JointTuning(const Policy& policy, const Assessor& assessor, const PolicySteps& steps)
      : assessor_(&assessor), steps_(&steps), first_(assessor.assess(policy)), best_(first_) {}

  Assessment run(const PowerFit& with_tuned_power) && {
    constexpr std::size_t most_tried = 40;
    balance(best_);
    take_up(with_tuned_power(best_.policy));
    while (tried_ < most_tried && change_capacity()) {
    }
    give_requests_back();
    return std::move(best_);
  }

 private:
  bool keeps_the_margins(const SiteTrial& trial) const {
    // Of the time. Pods that wait for longer have no place, whatever that does to an SLO.
    constexpr double more_waiting = 0.02;
    return adds_little(first_.trial, trial) &&
           trial.share_with_pods_waiting <= first_.trial.share_with_pods_waiting + more_waiting;
  }

  // The best comes first. Those whose surcharge is not below `most` may be left out.
  std::vector<Assessment> assess(std::span<const Policy> policies, double most = never) {
    std::vector<std::optional<Assessment>> each(policies.size());
    for_each_in_parallel(each.size(), [&](std::size_t at) {
      each[at] = assessor_->assess_if_below(policies[at], most);
    });
    tried_ += each.size();
    std::vector<Assessment> found;
    for (std::optional<Assessment>& one : each) {
      if (one) {
        found.push_back(std::move(*one));
      }
    }
    std::ranges::stable_sort(found, {}, &Assessment::with_risk);
    for (const Assessment& one : found) {
      if (is_better(one, best_) && keeps_the_margins(one.trial)) {
        best_ = one;
      }
    }
    return found;
  }

  // Steps are tried two at a time, however many threads there are, until one is better.
  std::optional<Assessment> step_between_tenants(const Assessment& from) {
    const std::vector<Policy> steps = steps_->between_tenants(from);
    for (std::span<const Policy> left = steps; !left.empty();) {
      const std::size_t count = std::min<std::size_t>(2, left.size());
      std::vector<Assessment> found = assess(left.first(count), from.surcharge - least_gain / 2);
      if (!found.empty() && is_better(found.front(), from)) {
        return std::move(found.front());
      }
      left = left.subspan(count);
    }
    return std::nullopt;
  }

  // On the way it may pass policies that have no margin.
  void balance(Assessment from) {
    constexpr int most_steps = 6;
    constexpr double steps_to_catch_up = 3;
    for (int step = 0; step < most_steps && from.surcharge > 1.5 * least_gain; ++step) {
      std::optional<Assessment> next = step_between_tenants(from);
      if (!next) {
        return;
      }
      const double gain = from.with_risk() - next->with_risk();
      from = std::move(*next);
      if (std::max(from.cost, from.with_risk() - steps_to_catch_up * gain) > best_.with_risk()) {
        return;
      }
    }
  }

  // That node scaler has whatever margin is cheap, which no trial may show the need for. So it wins
  // a tie.
  void take_up(const Policy& retuned) {
    if (retuned == best_.policy) {
      return;
    }
    const Assessment found = assess({&retuned, 1}).front();
    if (!is_better(best_, found) && keeps_the_margins(found.trial)) {
      best_ = found;
    }
    balance(found);
  }

  // Fewer servers may do only once the tenants have been balanced for them. Returns whether it
  // found a better policy.
  bool change_capacity() {
    // Beyond this, several tenants miss by far, and none has anything to give.
    constexpr double hopeless = 1.2;
    const Assessment from = best_;
    const std::vector<Assessment> near = assess(steps_->of_capacity(from));
    const auto leaner = std::ranges::find_if(near, [&](const Assessment& one) {
      return one.cost < (1 - 1.5 * least_gain) * from.cost && one.surcharge < hopeless;
    });
    if (best_.policy != from.policy) {
      balance(best_);
    } else if (leaner != near.end()) {
      balance(*leaner);
    }
    return best_.policy != from.policy;
  }

  // A lower request restarts pods, so it has to pay for itself and not just come with a step.
  void give_requests_back() {
    Assessment raised = assessor_->assess(steps_->with_requests_back(best_.policy, first_.policy));
    if (!is_better(best_, raised) && keeps_the_margins(raised.trial)) {
      best_ = std::move(raised);
    }
  }

  const Assessor* assessor_;
  const PolicySteps* steps_;
  Assessment first_;
  Assessment best_;  // of those that keep the margins
  std::size_t tried_ = 0;
};

}  // namespace

Assessment tuned_jointly(const Policy& policy, const Assessor& assessor, const PolicySteps& steps,
                         const PowerFit& with_tuned_power) {
  return JointTuning(policy, assessor, steps).run(with_tuned_power);
}

}  // namespace edgewise
