#include "planner/search/contender.h"

#include <algorithm>
#include <ranges>

#include "model/scheduling/capacity.h"
#include "planner/search/margins.h"
#include "policy/registry.h"

namespace edgewise {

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
          .fidelity = fidelity,
          .surcharge = surcharge_};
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
  return std::ranges::any_of(tenants_without_margin(unswitched.fitted), [&](std::size_t tenant) {
    const bool waited_for_room =
        unswitched.fitted.was_full &&
        (unswitched.fitted.tenants[tenant].spent > 1.1 * spent_alone(tenant) + 0.1 ||
         std::ranges::max((*replicas_)[tenant]) > room_for(site(), site().tenants[tenant]));
    return waited_for_room || meets_a_site_out_of_cpu(site(), context_.trials->history(), tenant);
  });
}

// Returns whether any of their scalers could be given more.
bool Contender::add_caution(std::span<const std::size_t> tenants) {
  std::vector<Choice> scale = with_caution(site(), base_.scale, tenants, much_caution);
  if (scale == base_.scale) {
    return false;
  }
  set_scalers(std::move(scale));
  return true;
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
    price.add(load, tenant, peaks_[tenant], pod);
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
  for (const Candidate& one : drafts) {
    double most_extra = 0;
    for (std::size_t tenant = 0; tenant < site().tenants.size(); ++tenant) {
      for (const Candidate& other : drafts) {
        const double beyond = std::max(1.0, other.fitted.tenants[tenant].spent);
        most_extra = std::max(
            most_extra,
            (one.fitted.tenants[tenant].spent - other.fitted.tenants[tenant].spent) / beyond);
      }
    }
    costs.push_back(cost_of(one, options_.objective) * (1 + energy_a_budget * most_extra));
  }
  const std::size_t best = tried_.size() + (std::ranges::min_element(costs) - costs.begin());
  std::ranges::move(drafts, std::back_inserter(tried_));
  return best;
}

// The likeliest first, but today's if lower ones cost a margin even with every server on.
std::vector<Policy> Contender::requests_to_try() const {
  std::vector<Policy> requests = request_options();
  if (!pilot_ && requests.size() > 1) {
    const SiteTrial lowered = context_.trials->run(requests.front(), Fidelity::fast);
    if (!lowered.has_margin() &&
        is_safer(context_.trials->run(requests.back(), Fidelity::fast), lowered, site())) {
      std::swap(requests.front(), requests.back());
    }
  }
  return requests;
}

// A tenant that was tuned alone had servers to itself, and may need more pods beside others. But
// where the site is short, caution takes room from those that need it.
void Contender::settle_caution() {
  constexpr int most_rounds = 4;
  constexpr double clear_gain = 0.8;
  const auto unswitched = [&] { return try_policy(requests_to_try().front(), Fidelity::fast); };
  Candidate latest = unswitched();
  if (is_short(latest)) {
    set_scalers(scalers_.bold);
    return;
  }
  std::vector<Choice> best_scale = base_.scale;
  double least = overspending_of(latest.fitted);
  for (int round = 0; round < most_rounds && add_caution(tenants_without_margin(latest.fitted));
       ++round) {
    latest = unswitched();
    if (overspending_of(latest.fitted) < clear_gain * least) {
      least = overspending_of(latest.fitted);
      best_scale = base_.scale;
    }
  }
  if (best_scale != base_.scale) {
    set_scalers(std::move(best_scale));
  }
}

// Chooses CPU requests and sharing for the present scalers, under the first power method.
void Contender::draft() {
  std::vector<Policy> requests = requests_to_try();
  if (const std::optional<std::size_t> shared = share_a_short_site(requests)) {
    best_ = *shared;
    is_overloaded_ = !best().fitted.slo_met && is_short(best());
    requests = {best().policy};
  }
  // Scalers that ask for too few pods would hide the overload.
  if (context_.rival_found_an_overload) {
    is_overloaded_ |= !context_.trials->run(requests.front(), Fidelity::fast).slo_met;
  }
  const std::string_view power = power_options().front();
  best_ = choose_requests(requests, with_power(requests.front(), power, Effort::rough));
  if (best().policy.cpu_requests != requests.front().cpu_requests) {
    best_ =
        keep_best({try_policy(with_power(best().policy, power, Effort::rough), Fidelity::fast)});
  }
}

void Contender::shortlist() {
  set_scalers(scalers_.cautious);
  if (!pilot_) {
    settle_caution();
  }
  draft();

  const std::vector<std::string_view> powers = power_options();
  std::vector<Candidate> powered(powers.size(), best());
  for_each_in_parallel(powers.size() - 1, [&](std::size_t at) {
    powered[at + 1] =
        try_policy(with_power(best().policy, powers[at + 1], Effort::rough), Fidelity::fast);
  });
  best_ = keep_best(std::move(powered));
}

}  // namespace edgewise
