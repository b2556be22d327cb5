#pragma once

#include <optional>

#include "outputs/plan/change_record.h"
#include "policy/policy.h"

namespace edgewise {

// What a plan changes in a cluster. `apply`, `run` and the manifests all take it from here. Each
// tenant is as the site file has it, with today's request.

// The HPA that scales the tenant while the controller is not running. Nothing if the tenant is left
// as it is: another tool scales it, or it has no HPA and keeps its count.
std::optional<HpaSpec> planned_hpa(const Site& site, const Policy& policy, std::size_t tenant);

// An HPA's metric for a target that is a percentage of `request`. It is in millicores unless the
// pods' containers are known to request just that, today and under the plan.
Json cpu_metric(const Tenant& tenant, Millicores request, std::int64_t target_percent,
                bool in_millicores = false);

// The fields that a plan sets in an HPA that the operator has. It never sets the maximum.
Fields planned_hpa_fields(const Tenant& tenant, Millicores request, const Choice& scale,
                          const HpaSpec& hpa);

// An HPA that the plan adds: its fields, and an object that has them.
Fields added_hpa_fields(const Tenant& tenant, Millicores request, const HpaSpec& hpa);
Json hpa_object(const std::string& kubernetes_namespace, const std::string& name,
                const std::string& deployment, const Fields& fields, const ChangeRecord& record);
std::string hpa_name_of(const Tenant& tenant);

// Lowers the containers' requests by `saved` in all, each in proportion. Nothing if they do not
// have that much to give.
std::optional<ContainerRequests> lowered_by(Millicores saved, const ContainerRequests& today);
Fields cpu_request_fields(const ContainerRequests& requests);

}  // namespace edgewise
