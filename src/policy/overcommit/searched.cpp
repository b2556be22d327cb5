// `searched`: requests at and below the pods' mean use, or for pods that follow servers, small ones
// in three proportions. The search judges each set by its replay.
#include <algorithm>
#include <cmath>

#include "policy/overcommit/pod_use.h"

namespace edgewise {
namespace {

double mean_pod_use(const SitePast& past, std::size_t tenant) {
  const std::vector<float> use = pod_use(past, tenant);
  double cores = 0;
  double pods = 0;
  for (std::size_t minute = 0; minute < use.size(); ++minute) {
    if (!std::isnan(use[minute])) {
      cores += static_cast<double>(use[minute]) * past.replicas(tenant)[minute];
      pods += past.replicas(tenant)[minute];
    }
  }
  return cores / std::max(1.0, pods);
}

// Requests in these proportions, which together take about half of each server, or as much more as
// keeps each above its floor. Cutting them off at the floors would change the proportions.
std::vector<Millicores> requests_in_proportion(const SitePast& past,
                                               const std::vector<double>& weights) {
  const auto follows = [&](std::size_t tenant) {
    return follows_servers(past.policy().scale[tenant]);
  };
  double weight_per_core = 0;
  double cores_per_weight = 0;
  for (std::size_t tenant = 0; tenant < weights.size(); ++tenant) {
    const Tenant& settings = past.site().tenants[tenant];
    if (!follows(tenant)) {
      continue;
    }
    weight_per_core +=
        weights[tenant] * past.policy().scale[tenant].settings["pods_per_core"].get<double>();
    if (settings.least_cpu_request() < settings.pod.cpu_request) {
      cores_per_weight =
          std::max(cores_per_weight, to_cores(settings.least_cpu_request()) / weights[tenant]);
    }
  }
  cores_per_weight = std::max(cores_per_weight, 0.5 / weight_per_core);
  return requests_for(past, [&](std::size_t tenant) {
    return follows(tenant) ? weights[tenant] * cores_per_weight : mean_pod_use(past, tenant);
  });
}

// A crowded server divides its CPU by request. A tenant whose error budget is little CPU time
// would spend it all in a few crowded minutes, so it gets up to eight times the weight of the one
// that can best afford them.
std::vector<double> weights_by_budget(const SitePast& past) {
  std::vector<double> budgets_s;
  for (const Tenant& tenant : past.site().tenants) {
    const double requests =
        past.history().demand[budgets_s.size()].requests_between(0, past.history().length_s);
    budgets_s.push_back(requests * (1 - tenant.slo.within) * tenant.service.cpu_per_request_s +
                        1e-9);
  }
  const double largest_s = std::ranges::max(budgets_s);
  std::vector<double> weights(budgets_s.size());
  std::ranges::transform(budgets_s, weights.begin(), [&](double budget_s) {
    return std::exp2(std::min(3.0, std::round(std::log2(largest_s / budget_s))));
  });
  return weights;
}

RequestSets fit_searched(const SitePast& past) {
  if (pods_follow_servers(past.policy())) {
    // Above a floor, unequal weights take room from pods, so milder ones are tried too.
    RequestSets options;
    for (const double power : {0.0, 0.5, 1.0}) {
      std::vector<double> weights = weights_by_budget(past);
      std::ranges::transform(weights, weights.begin(),
                             [&](double weight) { return std::pow(weight, power); });
      options.push_back(requests_in_proportion(past, weights));
    }
    return options;
  }
  RequestSets options;
  for (const double share : {1.0, 0.5}) {
    options.push_back(
        requests_for(past, [&](std::size_t tenant) { return share * mean_pod_use(past, tenant); }));
  }
  return options;
}

}  // namespace

OvercommitMethod searched_overcommit() {
  return {.name = "searched", .fit = fit_searched};
}

}  // namespace edgewise
