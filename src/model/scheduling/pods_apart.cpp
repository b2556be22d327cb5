#include "model/scheduling/pods_apart.h"

#include <algorithm>

#include "model/scheduling/fit.h"

namespace edgewise {

std::int64_t most_on_one_server(const Tenant& tenant) {
  const auto counts_itself = [&](const TenantsByDomain& pods) {
    return std::ranges::find(pods.tenants, tenant.name) != pods.tenants.end();
  };
  std::int64_t most = std::ranges::any_of(tenant.anti_affinity, counts_itself) ? 1 : largest_amount;
  for (const TopologySpread& rule : tenant.topology_spread) {
    if (counts_itself(rule.pods) && rule.pods.topology_key == hostname_key && !rule.honors_taints) {
      most = std::min<std::int64_t>(most, rule.max_skew);
    }
  }
  return most;
}

}  // namespace edgewise
