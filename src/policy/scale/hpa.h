#pragma once

#include <memory>
#include <optional>

#include "policy/method.h"

namespace edgewise {

// The settings of every method that hands the tenant to an HPA on CPU utilisation.
Json hpa_settings(int target_percent, int min_replicas, const std::optional<HpaBehavior>& behavior);
HpaSpec hpa_from_settings(const Tenant& tenant, const Json& settings);
std::unique_ptr<Scaler> start_hpa(const Tenant& tenant, const Json& settings, const Json& state);
Json hpa_with_request(const Tenant& before, const Json& settings, Millicores request);

// For a method that takes no notice of the CPU request.
inline Json same_with_any_request(const Tenant& /*before*/, const Json& settings,
                                  Millicores /*request*/) {
  return settings;
}

// The most CPU a pod that an HPA may aim at: that of `load`, or less if an overload would otherwise
// go unnoticed.
double highest_target_cores(const Site& site, const Tenant& tenant, double load);

// For a tenant whose count is this HPA's minimum. It adds pods only to a tenant that is close to
// overload, and takes them away as soon as the count falls.
HpaSpec hpa_behind_a_count(const Site& site, const Tenant& tenant);

// The tenant's present HPA, or a default one if it has a fixed count.
Choice current_hpa_choice(const Tenant& tenant);

}  // namespace edgewise
