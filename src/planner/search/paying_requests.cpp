#include "planner/search/paying_requests.h"

#include <algorithm>

namespace edgewise {

// Every request is raised to a quarter before any is raised to a half, as the lowest weaken a pod
// most. Among equals, the one that costs least goes first.
std::vector<Millicores> requests_that_pay(const Site& site, const Policy& lowered,
                                          const RequestsPrice& price_of) {
  constexpr double least_saving = 0.005;
  std::vector<Millicores> requests = lowered.cpu_requests;
  const double most = price_of(requests) * (1 + least_saving);
  const auto raised = [&](std::size_t tenant, Millicores divisor) {
    std::vector<Millicores> more = requests;
    more[tenant] = std::max(more[tenant], site.tenants[tenant].pod.cpu_request / divisor);
    return more;
  };
  std::vector<std::pair<double, std::size_t>> by_price;
  for (std::size_t tenant = 0; tenant < requests.size(); ++tenant) {
    if (!has_spare_pods(site, lowered, tenant)) {
      by_price.emplace_back(price_of(raised(tenant, 1)), tenant);
    }
  }
  std::ranges::sort(by_price);
  for (const Millicores divisor : {4, 2, 1}) {
    for (const auto& [price, tenant] : by_price) {
      if (std::vector<Millicores> more = raised(tenant, divisor);
          more != requests && price_of(more) <= most) {
        requests = std::move(more);
      }
    }
  }
  return requests;
}

}  // namespace edgewise
