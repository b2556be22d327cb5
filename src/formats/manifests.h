#pragma once

#include "formats/output_folder.h"
#include "policy/policy.h"

namespace edgewise {

// `manifests/`, for `kubectl apply -k`: an HPA for each tenant, budgets and placement patches.
OutputFiles manifest_files(const Site& site, const Policy& policy);

// An HPA's metric for a target that is a percentage of `request`. `tenant` has the site file's.
Json cpu_metric(const Tenant& tenant, Millicores request, std::int64_t target_percent);

// The HPA that the manifests give the tenant.
HpaSpec planned_hpa(const Site& site, const Policy& policy, std::size_t tenant);

}  // namespace edgewise
