#include "planner/search/contender.h"

#include <algorithm>
#include <ranges>

#include "model/scheduling/capacity.h"
#include "planner/search/paying_requests.h"
#include "policy/registry.h"
#include "policy/tuning/power_tuning.h"

namespace edgewise {
namespace {

// By how much the tenants are short of a margin, in all.
double overspending_of(const SiteTrial& trial) {
  double sum = 0;
  for (const TenantTrial& tenant : trial.tenants) {
    sum += std::max(0.0, tenant.spent - tenant.margins.site);
  }
  return sum;
}

}  // namespace

Contender::Contender(std::string name, ScalerChoice::Scalers scalers, const Context& context,
                     SearchOptions options)
    : name_(std::move(name)),
      scalers_(std::move(scalers)),
      context_(context),
      options_(std::move(options)) {}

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
    for (const Choice& hpa : context_.scalers->tuned_hpas().cautious) {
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
      replicas.push_back(context_.scalers->alone(replicas.size()).replicas_under(choice));
    }
  }
  peaks_.clear();
  for (const std::vector<int>& own : replicas) {
    peaks_.push_back(context_.scalers->price().peaks_of(own));
  }
  replicas_ = std::make_shared<const std::vector<std::vector<int>>>(std::move(replicas));
}

// With the site to itself. A scaler that cannot be replayed so is taken to spend nothing.
double Contender::spent_alone(std::size_t tenant) const {
  const Choice& scale = base_.scale[tenant];
  return scaler_of(scale).site_fitting == &independent_scalers
             ? context_.scalers->alone(tenant).trial(scale, Fidelity::fast).spent
             : 0;
}

// Whether a tenant has no margin, and the site is to blame.
bool Contender::is_short(const Candidate& unswitched) const {
  for (std::size_t tenant = 0; tenant < site().tenants.size(); ++tenant) {
    const TenantTrial& own = unswitched.fitted.tenants[tenant];
    if (own.has_margin()) {
      continue;
    }
    const double alone = spent_alone(tenant);
    const bool outgrows_the_site =
        std::ranges::max((*replicas_)[tenant]) > room_for(site(), site().tenants[tenant]);
    // Pods that had to wait are a plain sign. Without it, only far more misses than alone are.
    const double blameless = unswitched.fitted.was_full ? 1.1 * alone + 0.1 : 2 * alone + 1;
    if (own.spent > blameless || (unswitched.fitted.was_full && outgrows_the_site)) {
      return true;
    }
  }
  return false;
}

Policy Contender::with_requests(const std::string& overcommit,
                                const std::vector<Millicores>& requests) const {
  return refitted(past_of(base_), with_overcommit(base_, site(), overcommit, requests));
}

double Contender::price_of(const std::vector<Millicores>& requests) const {
  const ServerPrice& price = context_.scalers->price();
  ServerPrice::Load load = price.base_load();
  for (std::size_t tenant = 0; tenant < requests.size(); ++tenant) {
    Resources pod = site().tenants[tenant].pod.reservation();
    pod.cpu = requests[tenant];
    price.add(load, peaks_[tenant], pod);
  }
  return price.kwh_of(load);
}

// The likeliest comes first, and today's last.
std::vector<Policy> Contender::request_options() const {
  const SiteTrials past = past_of(pilot_.value_or(base_));
  std::vector<Policy> policies;
  // A rule gives nothing that a search and raising the requests again do not, so it must be named.
  for (const OvercommitMethod& method : std::views::reverse(overcommit_methods())) {
    const bool takes_part = options_.overcommit.empty()
                                ? method.is_a_search || method.name == as_requested
                                : allows(options_.overcommit, method.name);
    if (!takes_part) {
      continue;
    }
    for (const std::vector<Millicores>& requests : method.fit(past)) {
      Policy policy = with_requests(std::string(method.name), requests);
      const auto same = std::ranges::find(policies, policy.cpu_requests, &Policy::cpu_requests);
      if (same == policies.end()) {
        policies.push_back(std::move(policy));
      } else if (method.name == as_requested) {
        *same = std::move(policy);
      }
    }
  }
  // Lower requests only help to empty servers, or to fit more pods in.
  constexpr double least_saving = 0.01;
  const auto today = std::ranges::find(policies, as_requested, &Policy::overcommit);
  if (pilot_ && policies.size() > 1 && options_.overcommit.empty() && today != policies.end()) {
    policies.erase(today);  // they would leave a server no room for spare pods
    return policies;
  }
  if (!pilot_ && today != policies.end() &&
      price_of(policies.front().cpu_requests) > (1 - least_saving) * price_of(base_.cpu_requests) &&
      !is_short(try_policy(*today, Fidelity::fast))) {
    return {*today};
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

// Tries each way of sharing with every server on, and gives the best. Nothing if first come, first
// served will do. Under an overload of CPU only requests protect a tenant, so today's are tried
// too.
std::optional<std::size_t> Contender::share_a_short_site(const std::vector<Policy>& requests) {
  if (allows(options_.share, first_come)) {
    const bool pilot_has_margin =
        pilot_ && context_.trials->run(*pilot_, Fidelity::fast).has_margin();
    if (pilot_has_margin || !is_short(try_policy(requests.front(), Fidelity::fast))) {
      return std::nullopt;
    }
  }
  std::vector<std::pair<const Policy*, std::string_view>> tries;
  for (const SharingMethod& method : sharing_methods()) {
    if (allows(options_.share, method.name) &&
        (site().tenants.size() > 1 || !allows(options_.share, first_come) ||
         method.name == first_come)) {
      tries.emplace_back(&requests.front(), method.name);
    }
  }
  std::vector<Candidate> shared(tries.size());
  const auto try_all = [&] {
    for_each_in_parallel(tries.size(), [&](std::size_t at) {
      shared[at] = try_policy(with_share(*tries[at].first, tries[at].second), Fidelity::fast);
    });
  };
  try_all();
  std::vector<Candidate> all = shared;
  if (requests.size() > 1 && (!pilot_ || tries.size() > 1) &&
      std::ranges::none_of(all, &SiteTrial::has_margin, &Candidate::fitted)) {
    for (auto& [policy, method] : tries) {
      policy = &requests.back();
    }
    try_all();
    std::ranges::move(shared, std::back_inserter(all));
  }
  return keep_best(std::move(all));
}

Policy Contender::with_power(Policy policy, std::string_view method, Effort effort) const {
  policy.power = {all_on};
  policy.power = {std::string(method),
                  method_named(power_methods(), method).fit(past_of(policy), effort)};
  return policy;
}

// Every server stays on only if none can go off, the site is overloaded, or the flags say so.
std::vector<std::string_view> Contender::power_options() const {
  std::vector<std::string_view> methods;
  for (const PowerMethod& method : power_methods()) {
    if (method.name != all_on && allows(options_.power, method.name)) {
      methods.push_back(method.name);
    }
  }
  if (allows(options_.power, all_on) &&
      (methods.empty() || !can_switch_off(site()) || is_overloaded_)) {
    return {all_on};
  }
  return methods;
}

// All get the sharing and the node scaler of `like`. Requests under which a tenant spends more
// would need more headroom, and are charged for that.
std::size_t Contender::choose_requests(const std::vector<Policy>& requests, const Policy& like) {
  constexpr double energy_a_budget = 0.1;
  std::vector<Candidate> drafts(requests.size());
  for_each_in_parallel(requests.size(), [&](std::size_t at) {
    Policy policy = with_share(requests[at], like.share.method);
    policy.power = like.power;
    drafts[at] = try_policy(std::move(policy), Fidelity::fast);
  });
  std::vector<double> costs;
  for (const Candidate& draft : drafts) {
    double most_extra = 0;
    for (std::size_t tenant = 0; tenant < site().tenants.size(); ++tenant) {
      for (const Candidate& other : drafts) {
        const double beyond = std::max(1.0, other.fitted.tenants[tenant].spent);
        most_extra = std::max(
            most_extra,
            (draft.fitted.tenants[tenant].spent - other.fitted.tenants[tenant].spent) / beyond);
      }
    }
    costs.push_back(cost_of(draft, options_.objective) * (1 + energy_a_budget * most_extra));
  }
  const std::size_t best = tried_.size() + (std::ranges::min_element(costs) - costs.begin());
  std::ranges::move(drafts, std::back_inserter(tried_));
  return best;
}

void Contender::shortlist() {
  set_scalers(scalers_.cautious);
  std::vector<Policy> requests = request_options();
  // The price of caution is a guess, and too low where tenants may run only on some servers.
  if (!pilot_ && scalers_.bold != scalers_.cautious &&
      is_short(try_policy(requests.front(), Fidelity::fast))) {
    set_scalers(scalers_.bold);
    requests = request_options();
  }
  Policy leader = requests.front();
  if (const std::optional<std::size_t> shared = share_a_short_site(requests)) {
    best_ = *shared;
    leader = best().policy;
    is_overloaded_ = !best().fitted.slo_met && is_short(best());
    requests = {leader};
  }

  const std::vector<std::string_view> powers = power_options();
  leader = with_power(leader, powers.front(), Effort::rough);
  best_ = choose_requests(requests, leader);
  leader = best().policy;
  std::vector<Candidate> powered(powers.size());
  for_each_in_parallel(powers.size(), [&](std::size_t at) {
    const bool is_tuned = at == 0 && leader.cpu_requests == requests.front().cpu_requests;
    powered[at] = try_policy(is_tuned ? leader : with_power(leader, powers[at], Effort::rough),
                             Fidelity::fast);
  });
  best_ = keep_best(std::move(powered));
}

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

// A tenant that has no margin in the exact world gets a more cautious scaler. If switching servers
// off has added to its misses, the site gets more headroom too. Nothing if neither could help.
std::optional<Policy> Contender::repaired(const Candidate& exact) const {
  constexpr Caution step{.at_a_load = 1.15, .at_least = 1.1};
  constexpr double more_servers = 0.125;
  constexpr double clearly_more = 0.1;
  const SiteTrial draft = context_.trials->run(exact.policy, Fidelity::fast);
  Policy policy = exact.policy;
  bool needs_headroom = false;
  for (std::size_t tenant = 0; tenant < policy.scale.size(); ++tenant) {
    const TenantTrial& found = exact.fitted.tenants[tenant];
    if (found.has_margin() || spent_alone(tenant) > 1) {
      continue;
    }
    Choice& scale = policy.scale[tenant];
    const auto with_caution = scaler_of(scale).with_caution;
    const bool can_be_raised = with_caution != nullptr && !forced_choice(site().tenants[tenant]);
    if (can_be_raised) {
      scale.settings = with_caution(site().tenants[tenant], scale.settings, step);
    }
    needs_headroom |= draft.tenants[tenant].spent > spent_alone(tenant) + clearly_more;
  }
  if (needs_headroom && policy.power.method != all_on) {
    policy.power.settings = with_more_headroom(policy.power.settings, more_servers);
  }
  return policy == exact.policy ? std::nullopt : std::optional(policy);
}

void Contender::confirm() {
  constexpr std::size_t most_rounds = 4;
  constexpr double slight_gain = 0.02;
  const Policy draft = with_requests_that_pay(best());
  std::vector<Candidate> rounds{
      try_policy(with_power(draft, draft.power.method, Effort::full), Fidelity::exact)};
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
