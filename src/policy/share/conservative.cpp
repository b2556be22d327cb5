// `conservative`: ConservativeMDP's reservations, which nobody else may use.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "policy/share/allotment.h"

namespace edgewise {

// Every tenant keeps its minimum, and what nobody reserves is shared out in proportion.
Json fit_conservative_shares(const SitePast& past) {
  constexpr double room_to_grow = 1.1;  // the past's peak is not the highest there can be
  const Site& site = past.site();
  const std::vector<double> pod_cores = counted_pod_cores(site);
  std::vector<double> shares;
  shares.reserve(site.tenants.size());
  for (const Tenant& tenant : site.tenants) {
    shares.push_back(tenant.fewest_replicas() * pod_cores[shares.size()]);
  }
  const auto reserved = [&] { return std::accumulate(shares.begin(), shares.end(), 0.0); };
  const double pool = pool_cores(site);
  for (const std::size_t tenant : by_priority(site)) {
    const double wanted =
        std::ceil(room_to_grow * std::ranges::max(past.replicas(tenant))) * pod_cores[tenant];
    shares[tenant] += std::max(0.0, std::min(wanted - shares[tenant], pool - reserved()));
  }
  const double stretch = std::max(1.0, pool / reserved());
  std::ranges::transform(shares, shares.begin(), [&](double share) { return share * stretch; });
  return allotment_settings(site, shares);
}

SharingMethod conservative_sharing() {
  return {.name = "conservative",
          .meaning = "each tenant reserves its peak, in order of priority",
          .fit = fit_conservative_shares,
          .start = start_new<Allotment>};
}

}  // namespace edgewise
