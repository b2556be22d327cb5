#pragma once

#include <span>

#include "planner/search/tenant_fits.h"

namespace edgewise {

// Of these methods, the one that keeps to its budget with the fewest pod-hours, fitted exactly.
Choice scaler_with_fewest_pods(const TenantFits& fits,
                               std::span<const ScalingMethod* const> methods);

}  // namespace edgewise
