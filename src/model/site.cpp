#include "model/site.h"

#include <algorithm>
#include <limits>

namespace edgewise {

Millicores Tenant::least_cpu_request() const {
  // A lower request would raise the utilisation that another tool scales it on, or take a
  // Guaranteed pod out of its class.
  const bool is_scaled_on_cpu = is_kept() && std::holds_alternative<CurrentHpa>(current);
  const bool stays = is_scaled_on_cpu || pod.guaranteed;
  const Millicores tenth = (pod.cpu_request + 9) / 10;
  const Millicores floor = pod.min_cpu_request.value_or(stays ? pod.cpu_request : tenth);
  // Only the named containers' requests can be lowered, and each of them keeps at least 1m.
  Millicores unchangeable = containers.empty() ? 1 : pod.cpu_request;
  for (const auto& [container_name, request] : containers) {
    unchangeable -= request - 1;
  }
  return std::min(pod.cpu_request, std::max(floor, unchangeable));
}

Site site_of_tenant(Site site, std::size_t tenant) {
  site.tenants = {site.tenants[tenant]};
  site.other_pods.clear();
  return site;
}

Tenant as_tenant(const OtherPods& other) {
  return {.name = other.name,
          .priority = std::numeric_limits<int>::max(),
          .service = {.startup_min_s = 0,
                      .startup_max_s = 0,
                      .shutdown_s = 0,
                      .idle_cpu = other.cpu_use},
          .pod = other.pod,
          .min_replicas = 0,
          .max_replicas = most_replicas,
          .current = CurrentReplicas{0},
          .kubernetes_namespace = "",
          .deployment = other.name,
          .server_groups = other.server_groups,
          .drain = other.drain,
          .scale = keep_scaling};
}

Site with_other_pods_as_tenants(Site site) {
  std::ranges::transform(site.other_pods, std::back_inserter(site.tenants), as_tenant);
  return site;
}

void keep_as_it_is(Scenario& scenario, std::size_t tenant) {
  Tenant& kept = scenario.site.tenants[tenant];
  // Counts that an earlier plan gave it say nothing of what its own settings will do.
  if (!kept.is_kept()) {
    scenario.history.replicas.erase(tenant);
  }
  kept.scale = keep_scaling;
  kept.pod.min_cpu_request = kept.pod.cpu_request;
  // A surge would write to its HPA or its count.
  kept.drain = kept.drain == Drain::surge ? Drain::evict : kept.drain;
}

}  // namespace edgewise
