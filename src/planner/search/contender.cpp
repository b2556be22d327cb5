#include "planner/search/contender.h"

#include <algorithm>

#include "model/scheduling/capacity.h"
#include "planner/search/paying_requests.h"
#include "policy/registry.h"
#include "policy/tuning/power_tuning.h"

namespace edgewise {

Contender::Contender(std::string name, std::vector<Choice> scale, const Context& context,
                     SearchOptions options)
    : name_(std::move(name)),
      context_(context),
      options_(std::move(options)),
      base_(policy_with_scalers(site(), std::move(scale))) {}

Candidate Contender::try_policy(Policy policy, Fidelity fidelity) const {
  SiteTrial fitted = context_.trials->run(policy, fidelity);
  return {.name = name_,
          .policy = std::move(policy),
          .fitted = std::move(fitted),
          .fidelity = fidelity};
}

std::size_t Contender::keep_best(std::vector<Candidate> candidates) {
  const std::size_t best = tried_.size() + best_of(candidates, site(), options_.objective);
  std::ranges::move(candidates, std::back_inserter(tried_));
  return best;
}

void Contender::set_scalers(std::vector<Choice> scale) {
  base_ = policy_with_scalers(site(), std::move(scale));
  if (std::ranges::any_of(base_.scale, [](const Choice& choice) {
        return scaler_of(choice).needs_fallback_hpa();
      })) {
    for (const Choice& hpa : context_.fits->tuned_hpas()) {
      base_.fallback_hpas.push_back(hpa.settings);
    }
  }
  base_ = refitted(past_of(base_), base_);
  pilot_ = site_fitting_of(base_).pilot_policy(past_of(base_));
  std::vector<std::vector<int>> replicas;
  if (pilot_) {
    pilot_ = refitted(past_of(base_), *pilot_);
    replicas = context_.trials->replicas_under(*pilot_);
  } else {
    for (const Choice& choice : base_.scale) {
      replicas.push_back(context_.fits->alone(replicas.size()).replicas_under(choice));
    }
  }
  replicas_ = std::make_shared<const std::vector<std::vector<int>>>(std::move(replicas));
}

Policy Contender::with_requests(const std::string& overcommit,
                                const std::vector<Millicores>& requests) const {
  return refitted(past_of(base_), with_overcommit(base_, site(), overcommit, requests));
}

std::vector<Policy> Contender::request_options() const {
  // If the counts do not depend on them, smaller requests only help to empty servers or to fit more
  // pods in. A site that keeps all servers on and has a margin needs neither.
  if (!pilot_ && allows(options_.overcommit, as_requested) && power_options().front() == all_on &&
      context_.trials->run(base_, Fidelity::fast).has_margin()) {
    return {base_};
  }
  // The rules are tried on the HPAs. The other scalers go straight to a search, to save time.
  const bool skips_rules =
      !base_.fallback_hpas.empty() &&
      std::ranges::any_of(overcommit_methods(), [&](const OvercommitMethod& method) {
        return method.is_a_search && allows(options_.overcommit, method.name);
      });
  const SiteTrials past = past_of(pilot_.value_or(base_));
  std::vector<Policy> policies;
  for (const OvercommitMethod& method : overcommit_methods()) {
    if (!allows(options_.overcommit, method.name) || (skips_rules && !method.is_a_search)) {
      continue;
    }
    for (const std::vector<Millicores>& requests : method.fit(past)) {
      Policy policy = with_requests(std::string(method.name), requests);
      if (std::ranges::find(policies, policy.cpu_requests, &Policy::cpu_requests) ==
          policies.end()) {
        policies.push_back(std::move(policy));
      }
    }
  }
  return policies;
}

Policy Contender::with_share(Policy policy, std::string_view method) const {
  policy.share = {first_come};
  policy.power = {all_on};
  policy.share = {std::string(method),
                  method_named(sharing_methods(), method).fit(past_of(policy))};
  return policy;
}

// Sharing only matters when the site is short.
std::vector<Candidate> Contender::share_options(const Policy& policy) const {
  std::vector<Candidate> options;
  for (const SharingMethod& method : sharing_methods()) {
    if (!allows(options_.share, method.name)) {
      continue;
    }
    options.push_back(try_policy(with_share(policy, method.name), Fidelity::fast));
    if (method.name == first_come &&
        (!options.back().fitted.was_full || options.back().fitted.has_margin() ||
         site().tenants.size() < 2)) {
      break;
    }
  }
  return options;
}

Policy Contender::with_power(Policy policy, std::string_view method, Effort effort) const {
  policy.power = {all_on};
  policy.power = {std::string(method),
                  method_named(power_methods(), method).fit(past_of(policy), effort)};
  return policy;
}

// Those that can switch servers off come first.
std::vector<std::string_view> Contender::power_options() const {
  std::vector<std::string_view> methods;
  for (const PowerMethod& method : power_methods()) {
    if (method.name != all_on && allows(options_.power, method.name)) {
      methods.push_back(method.name);
    }
  }
  if (allows(options_.power, all_on)) {
    methods.resize(can_switch_off(site()) ? methods.size() : 0);
    methods.emplace_back(all_on);
  }
  return methods;
}

void Contender::shortlist() {
  set_scalers(base_.scale);
  const std::vector<Policy> requests = request_options();
  const std::vector<std::string_view> powers = power_options();
  std::vector<std::vector<Candidate>> shared(requests.size());
  std::vector<Candidate> rough_fits(requests.size());
  for_each_in_parallel(requests.size(), [&](std::size_t at) {
    shared[at] = share_options(requests[at]);
    const Policy& policy = shared[at][best_of(shared[at], site(), options_.objective)].policy;
    rough_fits[at] = try_policy(with_power(policy, powers.front(), Effort::rough), Fidelity::fast);
  });
  for (std::vector<Candidate>& options : shared) {
    if (options.size() > 1) {
      keep_best(std::move(options));
    }
  }
  const Policy leader = tried_[keep_best(std::move(rough_fits))].policy;

  std::vector<Candidate> powered(powers.size());
  for_each_in_parallel(powers.size(), [&](std::size_t at) {
    powered[at] = try_policy(at == 0 ? leader : with_power(leader, powers[at], Effort::rough),
                             Fidelity::fast);
  });
  best_ = keep_best(std::move(powered));
}

// A lower request restarts pods and weakens their claim on a crowded server, so it has to pay.
// Flags that rule out today's requests ask for lower ones whatever they save.
Policy Contender::with_requests_that_pay(const Policy& lowered) const {
  const Policy today = with_requests(as_requested, base_.cpu_requests);
  if (lowered.cpu_requests == today.cpu_requests || !allows(options_.overcommit, as_requested)) {
    return lowered;
  }
  const auto trial_with = [&](const std::vector<Millicores>& requests) {
    Policy policy = with_requests(lowered.overcommit, requests);
    policy.share = lowered.share;
    policy.power = lowered.power;
    // Today's requests get a node scaler of their own, as the lowest did.
    if (requests == today.cpu_requests) {
      policy =
          with_power(with_share(today, lowered.share.method), lowered.power.method, Effort::rough);
    }
    return context_.trials->run(policy, Fidelity::fast);
  };
  Policy policy = lowered;
  policy.cpu_requests = requests_that_pay(site(), lowered, trial_with);
  policy.overcommit = policy.cpu_requests == today.cpu_requests ? as_requested : lowered.overcommit;
  return policy;
}

// The same methods and requests, on the present scalers.
Policy Contender::rebuilt(const Policy& like) const {
  return with_power(
      with_share(with_requests(like.overcommit, like.cpu_requests), like.share.method),
      like.power.method, Effort::full);
}

void Contender::replace_scalers(std::vector<Choice> scale) {
  if (scale != base_.scale) {
    set_scalers(std::move(scale));
  }
}

// The tenants that have no margin, although they had one with every server on in the fast world.
std::vector<std::size_t> Contender::tenants_that_lost_margin(const Candidate& exact) const {
  Policy policy = exact.policy;
  policy.power = {all_on};
  const SiteTrial hoped = context_.trials->run(policy, Fidelity::fast);
  std::vector<std::size_t> tenants;
  for (std::size_t tenant = 0; tenant < hoped.tenants.size(); ++tenant) {
    const TenantTrial& found = exact.fitted.tenants[tenant];
    if (!found.has_margin() &&
        (hoped.tenants[tenant].spent <= found.margins.site || !hoped.was_full)) {
      tenants.push_back(tenant);
    }
  }
  return tenants;
}

// A policy that loses its margin in the exact world gets more headroom. If that does not help, it
// gets more cautious scalers.
void Contender::confirm() {
  const Policy draft = with_requests_that_pay(best().policy);
  std::vector<Candidate> rounds{try_policy(rebuilt(draft), Fidelity::exact)};
  const bool can_tighten = context_.fits->can_tighten(base_.scale);
  const bool switches = best().policy.power.method != all_on && can_switch_off(site());
  for (const double more_servers : headroom_increases(rounds.front().policy.power.settings)) {
    if (!switches || tenants_that_lost_margin(rounds.back()).empty()) {
      break;
    }
    Policy policy = rounds.front().policy;
    policy.power.settings = with_more_headroom(policy.power.settings, more_servers);
    rounds.push_back(try_policy(std::move(policy), Fidelity::exact));
    const double gain =
        rounds[rounds.size() - 2].fitted.most_spent() - rounds.back().fitted.most_spent();
    if (constexpr double slight = 0.02; gain < slight && can_tighten) {
      break;
    }
  }
  if (const std::vector<std::size_t> tenants = tenants_that_lost_margin(rounds.back());
      !tenants.empty() && can_tighten) {
    set_scalers(context_.fits->tightened(base_.scale, tenants));
    rounds.push_back(try_policy(rebuilt(draft), Fidelity::exact));
  }
  best_ = keep_best(std::move(rounds));
}

}  // namespace edgewise
