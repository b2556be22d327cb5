#pragma once

#include <optional>

#include "policy/method.h"

namespace edgewise {

// The settings of every method that hands the tenant to an HPA on CPU utilisation.
Json hpa_settings(int target_percent, int min_replicas, const std::optional<HpaBehavior>& behavior);
HpaSpec hpa_from_settings(const Tenant& tenant, const Json& settings);
Json hpa_with_request(const Tenant& before, const Json& settings, Millicores request);

// A method that only chooses an HPA's settings, and leaves the scaling to Kubernetes.
ScalingMethod scaling_by_hpa(std::string_view name, std::string_view meaning,
                             decltype(ScalingMethod::fit) fit);

// The highest target that an HPA may have, in cores per pod. It is what a pod uses at `load`, or
// less if the HPA would otherwise fail to notice an overload.
double highest_target_cores(const Site& site, const Tenant& tenant, double load);

// For a tenant whose count is this HPA's minimum. It adds pods only to a tenant that is close to
// overload, and takes them away as soon as the count falls.
HpaSpec hpa_behind_a_count(const Site& site, const Tenant& tenant);

// The tenant's present HPA, or a default one if it has a fixed count.
Choice current_hpa_choice(const Tenant& tenant);

}  // namespace edgewise
