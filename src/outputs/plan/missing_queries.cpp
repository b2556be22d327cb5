#include "outputs/plan/missing_queries.h"

#include <fmt/format.h>

#include "policy/registry.h"

namespace edgewise {

std::vector<std::string> missing_queries(const Site& site, const Policy& policy) {
  std::vector<std::string> keys;
  for (std::size_t index = 0; index < site.tenants.size(); ++index) {
    const Tenant& tenant = site.tenants[index];
    const RequestMetrics read = metrics_read_by(policy, index);
    const auto need = [&](RequestMetrics metrics, const std::string& query, std::string_view name) {
      if (read >= metrics && query.empty()) {
        keys.push_back(fmt::format("tenants.{}.queries.{}", tenant.name, name));
      }
    };
    need(RequestMetrics::arrivals, tenant.queries.arrivals, "arrivals");
    need(RequestMetrics::misses, tenant.queries.lost, "lost");
    need(RequestMetrics::misses, tenant.queries.late, "late");
    need(RequestMetrics::latency, tenant.queries.latency, "latency");
  }
  return keys;
}

std::string why_it_cannot_run(const Site& site, const Policy& policy, bool has_prometheus) {
  if (const auto keys = missing_queries(site, policy); !keys.empty()) {
    return fmt::format("it needs {}; add {} to the site file and plan again", fmt::join(keys, ", "),
                       keys.size() == 1 ? "that" : "those");
  }
  Site unasked = site;
  for (Tenant& tenant : unasked.tenants) {
    tenant.queries = {};
  }
  const bool lacks_an_address = !has_prometheus && site.prometheus_url.empty();
  return lacks_an_address && !missing_queries(unasked, policy).empty()
             ? "it needs Prometheus; give --prometheus URL"
             : "";
}

}  // namespace edgewise
