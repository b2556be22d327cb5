#include "planner/search/margins.h"

#include <algorithm>

#include "policy/registry.h"

namespace edgewise {

std::vector<std::size_t> tenants_without_margin(const SiteTrial& trial) {
  std::vector<std::size_t> tenants;
  for (std::size_t tenant = 0; tenant < trial.tenants.size(); ++tenant) {
    if (!trial.tenants[tenant].has_margin()) {
      tenants.push_back(tenant);
    }
  }
  return tenants;
}

double overspending_of(const SiteTrial& trial) {
  double sum = 0;
  for (const TenantTrial& tenant : trial.tenants) {
    sum += std::max(0.0, tenant.spent - tenant.margins.site);
  }
  return sum;
}

bool meets_a_site_out_of_cpu(const Site& site, const History& past, std::size_t tenant) {
  constexpr double nearly_all = 0.85;
  double cores = 0;
  for (const Server& server : site.servers) {
    cores += to_cores(server.capacity.cpu) * server.speed;
  }
  double crowded = 0;
  for (std::size_t minute = 0; minute_s * static_cast<double>(minute) < past.length_s; ++minute) {
    const Seconds from = minute_s * static_cast<double>(minute);
    Seconds cpu_s = 0;
    for (std::size_t other = 0; other < site.tenants.size(); ++other) {
      cpu_s += past.demand[other].requests_between(from, from + minute_s) *
               site.tenants[other].service.cpu_per_request_s;
    }
    if (cpu_s > nearly_all * cores * minute_s) {
      crowded += past.demand[tenant].requests_between(from, from + minute_s);
    }
  }
  const double requests = past.demand[tenant].requests_between(0, past.length_s);
  return crowded > (1 - site.tenants[tenant].slo.within) / 2 * requests;
}

std::vector<Choice> with_caution(const Site& site, std::vector<Choice> scale,
                                 std::span<const std::size_t> tenants, const Caution& caution) {
  for (const std::size_t tenant : tenants) {
    const auto raise = scaler_of(scale[tenant]).with_caution;
    if (raise != nullptr && !forced_choice(site.tenants[tenant])) {
      scale[tenant].settings = raise(site.tenants[tenant], scale[tenant].settings, caution);
    }
  }
  return scale;
}

}  // namespace edgewise
