// The second half of a Contender's work: its best draft is tuned, and checked in the exact world.

#include "planner/search/contender.h"
#include "planner/search/joint_tuning.h"
#include "planner/search/margins.h"
#include "planner/search/paying_requests.h"
#include "policy/registry.h"
#include "policy/tuning/power_tuning.h"

namespace edgewise {

// A lower request restarts pods and weakens their claim on a crowded server, so it has to pay.
// Flags that rule out today's requests ask for lower ones whatever they save.
Policy Contender::with_requests_that_pay(const Candidate& lowered) const {
  constexpr double least_saving = 0.01;
  const Objective measure =
      options_.objective == Objective::cost ? Objective::cost : Objective::energy;
  const Policy& policy = lowered.policy;
  if (policy.cpu_requests == base_.cpu_requests || !allows(options_.overcommit, as_requested)) {
    return policy;
  }
  const std::vector<Millicores> paying = requests_that_pay(
      site(), policy, [this](const std::vector<Millicores>& tried) { return price_of(tried); });
  for (const std::vector<Millicores>& requests : {base_.cpu_requests, paying}) {
    if (pilot_ && requests == base_.cpu_requests) {
      continue;
    }
    Policy raised = with_share(
        with_requests(requests == base_.cpu_requests ? as_requested : policy.overcommit, requests),
        policy.share.method);
    raised.power = policy.power;
    const Candidate trial = try_policy(raised, Fidelity::fast);
    if (!is_safer(lowered.fitted, trial.fitted, site()) &&
        cost_of(lowered, measure) > (1 - least_saving) * cost_of(trial, measure)) {
      return raised;
    }
  }
  return policy;
}

// So that their pods, and what each spends alone, are known.
void Contender::take_scalers_of(const Policy& policy) {
  if (!pilot_) {
    set_scalers(with_overcommit(policy, site(), as_requested, base_.cpu_requests).scale);
  }
}

// Where pods are the objective, or the site is overloaded, there are none to give to any tenant.
Policy Contender::tuned(const Policy& policy) {
  if (options_.objective == Objective::pod_hours || is_overloaded_ || site().tenants.empty()) {
    return with_power(policy, policy.power.method, Effort::full);
  }
  const SiteTrials past = past_of(policy);
  const PolicySteps steps(past, policy_with_scalers(site(), scalers_.bold),
                          allows(options_.overcommit, searched_requests));
  Assessment best =
      tuned_jointly(policy, *context_.assessor, steps, [this](const Policy& balanced) {
        take_scalers_of(balanced);
        return with_power(balanced, balanced.power.method, Effort::full);
      });
  take_scalers_of(best.policy);
  surcharge_ = best.surcharge();
  return std::move(best.policy);
}

// A tenant that has no margin in the exact world gets a more cautious scaler. If switching servers
// off has added to its misses, the site gets more headroom too. Nothing if neither could help.
std::optional<Policy> Contender::repaired(const Candidate& exact) const {
  constexpr double more_servers = 0.125;
  constexpr double clearly_more = 0.1;
  constexpr double far_off = 1.5;
  const SiteTrial fast = context_.trials->run(exact.policy, Fidelity::fast);
  Policy policy = exact.policy;
  bool needs_headroom = false;
  for (const std::size_t tenant : tenants_without_margin(exact.fitted)) {
    if (spent_alone(tenant) > 1) {
      continue;
    }
    const bool is_far_off = exact.fitted.tenants[tenant].spent > far_off;
    policy.scale = with_caution(site(), std::move(policy.scale), {&tenant, 1},
                                is_far_off ? much_caution : some_caution);
    needs_headroom |= fast.tenants[tenant].spent > spent_alone(tenant) + clearly_more;
  }
  if (needs_headroom && policy.power.method != all_on) {
    policy.power.settings = with_more_headroom(policy.power.settings, more_servers);
  }
  policy = site_fitting_of(policy).within_room(past_of(policy), policy);
  return policy == exact.policy ? std::nullopt : std::optional(policy);
}

void Contender::confirm() {
  constexpr std::size_t most_rounds = 4;
  constexpr double slight_gain = 0.02;
  std::vector<Candidate> rounds{try_policy(tuned(with_requests_that_pay(best())), Fidelity::exact)};
  while (rounds.size() < most_rounds && !is_overloaded_) {
    const std::optional<Policy> policy = repaired(rounds.back());
    if (!policy) {
      break;
    }
    const double before = overspending_of(rounds.back().fitted);
    rounds.push_back(try_policy(*policy, Fidelity::exact));
    if (overspending_of(rounds.back().fitted) > before - slight_gain) {
      break;
    }
  }
  best_ = keep_best(std::move(rounds));
}

}  // namespace edgewise
