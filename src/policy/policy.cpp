#include "policy/policy.h"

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
    scale.push_back(fixed ? static_choice(fixed->replicas) : current_hpa_choice(tenant));
  }
  return policy_with_scalers(site, std::move(scale));
}

Site with_cpu_requests(Site site, const Policy& policy) {
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    site.tenants[tenant].pod.cpu_request = policy.cpu_requests[tenant];
  }
  return site;
}

}  // namespace edgewise
