#pragma once

#include "formats/output_folder.h"
#include "policy/policy.h"

namespace edgewise {

// `manifests/`, for `kubectl apply -k`: an HPA for each tenant, budgets and placement patches.
OutputFiles manifest_files(const Site& site, const Policy& policy);

// The HPA that the manifests give the tenant.
HpaSpec planned_hpa(const Site& site, const Policy& policy, std::size_t tenant);

}  // namespace edgewise
