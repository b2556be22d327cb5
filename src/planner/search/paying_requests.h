#pragma once

#include <functional>
#include <vector>

#include "policy/tuning/past.h"

namespace edgewise {

using RequestsTrial = std::function<SiteTrial(const std::vector<Millicores>& cpu_requests)>;

// Raises the policy's requests back toward the site's own CPU requests, wherever the lower ones
// save less than 1% of the energy and hold no SLO better. The number of trials does not grow with
// the site. Tenants with spare pods divide a crowded server by their requests, so those keep their
// proportions.
std::vector<Millicores> requests_that_pay(const Site& site, const Policy& lowered,
                                          const RequestsTrial& trial_with);

}  // namespace edgewise
