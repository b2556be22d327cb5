#include "policy/tenant/open_cpu.h"

#include "model/scheduling/site_fit.h"

namespace edgewise {

// Servers seldom change, so the sums are kept from step to step.
void OpenCpu::fill_in(std::span<const ServerObservation> servers,
                      std::span<TenantObservation> tenants) {
  for (std::size_t server = 0; server < servers.size(); ++server) {
    const bool is_open = servers[server].takes_pods();
    if (is_open == is_open_[server]) {
      continue;
    }
    is_open_[server] = is_open;
    const Server& changed = site_->servers[server];
    for (std::size_t tenant = 0; tenant < tenants.size(); ++tenant) {
      const Millicores cpu = may_run_on(site_->tenants[tenant], changed) ? changed.capacity.cpu : 0;
      cpu_[tenant] += is_open ? cpu : -cpu;
    }
  }
  for (std::size_t tenant = 0; tenant < tenants.size(); ++tenant) {
    tenants[tenant].open_cpu = cpu_[tenant];
  }
}

}  // namespace edgewise
