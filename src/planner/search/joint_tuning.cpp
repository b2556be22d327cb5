#include "planner/search/joint_tuning.h"

#include <algorithm>

#include "planner/search/harmless_steps.h"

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
  bool may_replace_the_best(const Assessment& one) const {
    return does_no_harm(steps_->site(), first_, one);
  }

  // The best comes first. Those whose surcharge is not below `most` may be left out.
  std::vector<Assessment> try_and_keep(std::span<const Policy> policies, double most = never) {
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
      if (is_better(one, best_) && may_replace_the_best(one)) {
        best_ = one;
      }
    }
    return found;
  }

  // They are tried two at a time, however many threads there are, until one is better.
  std::optional<Assessment> first_better(std::span<const Policy> steps, const Assessment& from) {
    while (!steps.empty()) {
      const std::size_t count = std::min<std::size_t>(2, steps.size());
      std::vector<Assessment> found =
          try_and_keep(steps.first(count), from.surcharge() - least_gain / 2);
      std::erase_if(found,
                    [&](const Assessment& one) { return !starts_few_more_pods(first_, one); });
      if (!found.empty() && is_better(found.front(), from)) {
        return std::move(found.front());
      }
      steps = steps.subspan(count);
    }
    return std::nullopt;
  }

  // Tenants that no step helps must not keep help from the next in need.
  std::optional<Assessment> step_between_tenants(const Assessment& from) {
    if (std::optional<Assessment> next = first_better(steps_->between_tenants(from), from)) {
      return next;
    }
    const Assessment of_the_rest = without_the_needy(from);
    return of_the_rest.surcharge() > 4 * least_gain
               ? first_better(steps_->between_tenants(of_the_rest), from)
               : std::nullopt;
  }

  // On the way it may pass policies that have no margin.
  void balance(Assessment from) {
    constexpr int most_steps = 6;
    constexpr double steps_to_catch_up = 3;
    for (int step = 0; step < most_steps && from.surcharge() > 1.5 * least_gain; ++step) {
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
    const Assessment found = try_and_keep({&retuned, 1}).front();
    if (!is_better(best_, found) && may_replace_the_best(found)) {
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
    const std::vector<Assessment> near = try_and_keep(steps_->of_capacity(from));
    const auto leaner = std::ranges::find_if(near, [&](const Assessment& one) {
      return one.cost < (1 - 1.5 * least_gain) * from.cost &&
             one.surcharge() < from.surcharge() + hopeless;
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
    if (!is_better(best_, raised) && may_replace_the_best(raised)) {
      best_ = std::move(raised);
    }
  }

  const Assessor* assessor_;
  const PolicySteps* steps_;
  Assessment first_;
  Assessment best_;  // of those that do no harm
  std::size_t tried_ = 0;
};

}  // namespace

Assessment tuned_jointly(const Policy& policy, const Assessor& assessor, const PolicySteps& steps,
                         const PowerFit& with_tuned_power) {
  return JointTuning(policy, assessor, steps).run(with_tuned_power);
}

}  // namespace edgewise
