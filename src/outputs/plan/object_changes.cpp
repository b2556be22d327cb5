#include "outputs/plan/object_changes.h"

#include <fmt/format.h>

#include "outputs/plan/planned_changes.h"

namespace edgewise {
namespace {

ChangeRecord hpa_change(const Site& site, const Policy& policy, std::size_t index) {
  const Tenant& tenant = site.tenants[index];
  const Millicores request = policy.cpu_requests[index];
  const std::optional<HpaSpec> hpa = planned_hpa(site, policy, index);
  if (!hpa) {
    return {};
  }
  if (tenant.has_hpa()) {
    return record_between(todays_hpa_fields(tenant),
                          planned_hpa_fields(tenant, request, policy.scale[index], *hpa));
  }
  ChangeRecord added = record_between(Fields::object(), added_hpa_fields(tenant, request, *hpa));
  added.is_added = true;
  return added;
}

// Where the site file names no containers, only the whole pod's request is known.
ChangeRecord request_change(const Tenant& tenant, Millicores request) {
  if (const auto lowered = lowered_by(tenant.pod.cpu_request - request, tenant.containers)) {
    return record_between(cpu_request_fields(tenant.containers), cpu_request_fields(*lowered));
  }
  return record_between(cpu_request_fields({{"each pod", tenant.pod.cpu_request}}),
                        cpu_request_fields({{"each pod", request}}));
}

}  // namespace

Fields todays_hpa_fields(const Tenant& tenant) {
  const auto* given = std::get_if<CurrentHpa>(&tenant.current);
  const CurrentHpa today = given ? *given : CurrentHpa();
  return {{"minReplicas", tenant.current_min_replicas()},
          {"cpuMetric", cpu_metric(tenant, tenant.pod.cpu_request, today.target_percent)},
          {"behavior", today.behavior ? behavior_to_json(*today.behavior) : Json()}};
}

std::vector<ObjectChange> object_changes(const Site& site, const Policy& policy) {
  std::vector<ObjectChange> changes;
  for (std::size_t index = 0; index < site.tenants.size(); ++index) {
    const Tenant& tenant = site.tenants[index];
    changes.push_back({fmt::format("HorizontalPodAutoscaler {}/{}", tenant.kubernetes_namespace,
                                   hpa_name_of(tenant)),
                       hpa_change(site, policy, index)});
    changes.push_back({"Deployment " + deployment_of(tenant),
                       request_change(tenant, policy.cpu_requests[index]), true});
  }
  std::erase_if(changes, [](const ObjectChange& change) { return change.fields.is_empty(); });
  return changes;
}

}  // namespace edgewise
