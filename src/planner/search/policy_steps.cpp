#include "planner/search/policy_steps.h"

#include <algorithm>

#include "planner/search/margins.h"
#include "policy/overcommit/pod_use.h"
#include "policy/registry.h"
#include "policy/tuning/power_tuning.h"

namespace edgewise {
namespace {

using Exposure = Assessment::Exposure;

// Of the tenant with the most risk.
double spent_by_the_neediest(const Assessment& assessed) {
  return std::ranges::max(assessed.tenants, {}, &Exposure::risk).spent;
}

struct Sides {
  std::vector<std::size_t> needy;
  std::vector<std::size_t> easy;
};

Sides sides_of(const Assessment& assessed) {
  const double much_risk = std::ranges::max(assessed.tenants, {}, &Exposure::risk).risk / 3;
  const double little_spent = std::min(1.0, spent_by_the_neediest(assessed)) / 2;
  Sides sides;
  for (std::size_t tenant = 0; tenant < assessed.tenants.size(); ++tenant) {
    if (assessed.tenants[tenant].risk > much_risk) {
      sides.needy.push_back(tenant);
    } else if (assessed.tenants[tenant].spent < little_spent) {
      sides.easy.push_back(tenant);
    }
  }
  return sides;
}

}  // namespace

Assessment without_the_needy(Assessment assessed) {
  for (const std::size_t tenant : sides_of(assessed).needy) {
    assessed.tenants[tenant].risk = 0;
  }
  return assessed;
}

PolicySteps::PolicySteps(const SitePast& past, Policy boldest, bool may_change_requests)
    : past_(&past), boldest_(std::move(boldest)), may_change_requests_(may_change_requests) {
  // The scheduler goes by requests, and would pile busy pods that ask for little on one server.
  // Spare pods are on every server alike.
  constexpr double least_of_its_use = 0.5;
  for (std::size_t tenant = 0; tenant < site().tenants.size(); ++tenant) {
    least_cores_.push_back(has_spare_pods(site(), past.policy(), tenant)
                               ? 0
                               : least_of_its_use * mean_pod_use(past, tenant));
  }
}

Policy PolicySteps::with_more_pods(Policy policy, const Tenants& tenants, double at_a_load,
                                   double at_least) const {
  policy.scale = with_caution(site(), std::move(policy.scale), tenants, {at_a_load, at_least});
  return policy;
}

// Caution cannot be taken back bit by bit, as an HPA's target has a limit that only its fit knows.
Policy PolicySteps::with_fewer_pods(Policy policy, const Tenants& tenants) const {
  constexpr double fewer_spare_pods = 0.85;
  const Policy bold = with_overcommit(boldest_, site(), policy.overcommit, policy.cpu_requests);
  for (const std::size_t tenant : tenants) {
    if (has_spare_pods(site(), policy, tenant)) {
      policy = with_more_pods(std::move(policy), {tenant}, 1, fewer_spare_pods);
    } else {
      policy.scale[tenant] = bold.scale[tenant];
    }
  }
  return policy;
}

Policy PolicySteps::with_requests_times(const Policy& policy, const Tenants& tenants,
                                        double factor) const {
  if (!may_change_requests_) {
    return policy;
  }
  const std::vector<Millicores> rounded = requests_for(*past_, [&](std::size_t tenant) {
    const double cores = to_cores(policy.cpu_requests[tenant]);
    return std::max(factor * cores, std::min(cores, least_cores_[tenant]));
  });
  std::vector<Millicores> requests = policy.cpu_requests;
  for (const std::size_t tenant : tenants) {
    requests[tenant] = factor < 1 ? std::min(requests[tenant], rounded[tenant]) : rounded[tenant];
  }
  const Policy changed = with_overcommit(policy, site(), searched_requests, requests);
  return changed.cpu_requests == policy.cpu_requests ? policy : changed;
}

std::vector<Policy> PolicySteps::those_that_differ(std::vector<Policy> policies,
                                                   const Policy& from) const {
  std::vector<Policy> different;
  for (Policy& policy : policies) {
    policy = site_fitting_of(from).within_room(*past_, std::move(policy));
    if (policy != from && std::ranges::count(different, policy) == 0) {
      different.push_back(std::move(policy));
    }
  }
  return different;
}

// A minimum meets a burst that is over before a pod can start, and weight one that finds its server
// busy. A lower load meets demand that rises.
std::vector<Policy> PolicySteps::between_tenants(const Assessment& from) const {
  // Small steps would then hardly change what is missed.
  const bool is_far_off = spent_by_the_neediest(from) > 2;
  const double step = is_far_off ? 2 : 1.25;
  const auto [needy, easy] = sides_of(from);
  const Policy& policy = from.policy;
  const Policy lighter = with_requests_times(policy, easy, 0.6);
  return those_that_differ(
      {with_more_pods(lighter, needy, 1, step), with_requests_times(lighter, needy, step),
       with_more_pods(policy, needy, step, 1),
       with_more_pods(with_fewer_pods(policy, easy), needy, 1.1, 1.2)},
      policy);
}

std::vector<Policy> PolicySteps::of_capacity(const Assessment& from) const {
  if (from.policy.power.method == all_on) {
    return {};
  }
  // A safer step seldom costs less than this share of the energy, so a smaller risk cannot pay for
  // it.
  constexpr double little_risk = 0.01;
  std::vector<Policy> policies{with_fewer_pods(from.policy, sides_of(from).easy)};
  for (Json& settings :
       settings_near(site(), from.policy.power.settings, from.trial.fewest_servers_on,
                     from.surcharge() > little_risk)) {
    policies.push_back(from.policy);
    policies.back().power.settings = std::move(settings);
  }
  return those_that_differ(std::move(policies), from.policy);
}

Policy PolicySteps::with_requests_back(const Policy& policy, const Policy& earlier) const {
  std::vector<Millicores> requests = policy.cpu_requests;
  for (std::size_t tenant = 0; tenant < requests.size(); ++tenant) {
    if (!has_spare_pods(site(), policy, tenant)) {
      requests[tenant] = std::max(requests[tenant], earlier.cpu_requests[tenant]);
    }
  }
  const Policy& named_like = requests == earlier.cpu_requests ? earlier : policy;
  return with_overcommit(policy, site(), named_like.overcommit, requests);
}

}  // namespace edgewise
