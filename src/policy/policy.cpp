#include "policy/policy.h"

#include "policy/registry.h"
#include "policy/scale/hpa.h"
#include "policy/scale/static.h"

namespace edgewise {

Policy policy_with_scalers(const Site& site, std::vector<Choice> scale) {
  Policy policy{.scale = std::move(scale)};
  for (const Tenant& tenant : site.tenants) {
    policy.cpu_requests.push_back(tenant.pod.cpu_request);
  }
  return policy;
}

Policy current_policy(const Site& site) {
  std::vector<Choice> scale;
  for (const Tenant& tenant : site.tenants) {
    const auto* fixed = std::get_if<CurrentReplicas>(&tenant.current);
    if (tenant.is_kept()) {
      scale.push_back({keep_scaling});
    } else {
      scale.push_back(fixed ? static_choice(fixed->replicas) : current_hpa_choice(tenant));
    }
  }
  return policy_with_scalers(site, std::move(scale));
}

std::optional<Choice> forced_choice(const Tenant& tenant) {
  if (tenant.is_kept()) {
    return Choice{keep_scaling};
  }
  return tenant.has_fixed_count() ? std::optional(static_choice(tenant.min_replicas))
                                  : std::nullopt;
}

bool has_spare_pods(const Site& site, const Policy& policy, std::size_t tenant) {
  const Choice& scale = policy.scale[tenant];
  const auto scaler = scaler_of(scale).start(site.tenants[tenant], scale.settings, {});
  return scaler->needed_pods(0, 1).has_value();
}

bool needs_controller(const Policy& policy) {
  return policy.power.method != all_on || policy.share.method != first_come ||
         std::ranges::any_of(
             policy.scale, [](const Choice& choice) { return scaler_of(choice).needs_controller; });
}

Policy with_overcommit(Policy policy, const Site& site, std::string method,
                       const std::vector<Millicores>& requests) {
  policy.overcommit = std::move(method);
  for (std::size_t tenant = 0; tenant < requests.size(); ++tenant) {
    Choice& scale = policy.scale[tenant];
    const ScalingMethod& scaler = scaler_of(scale);
    if (scaler.with_request == nullptr) {
      continue;
    }
    Tenant before = site.tenants[tenant];
    const Millicores request = std::max(requests[tenant], before.least_cpu_request());
    before.pod.cpu_request = std::exchange(policy.cpu_requests[tenant], request);
    scale.settings = scaler.with_request(before, scale.settings, request);
    if (scaler.needs_fallback_hpa() && !policy.fallback_hpas.empty()) {
      Json& fallback = policy.fallback_hpas[tenant];
      fallback = hpa_with_request(before, fallback, request);
    }
  }
  return policy;
}

Site with_cpu_requests(Site site, const Policy& policy) {
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    site.tenants[tenant].pod.cpu_request = policy.cpu_requests[tenant];
  }
  return site;
}

}  // namespace edgewise
