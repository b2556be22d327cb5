#pragma once

#include <functional>
#include <vector>

#include "policy/policy.h"

namespace edgewise {

using RequestsPrice = std::function<double(const std::vector<Millicores>& cpu_requests)>;

// Raises the policy's requests back toward the site's own, for as long as that adds less than half
// a percent to their price in all. Tenants with spare pods divide a crowded server by their
// requests, so those stay as they are.
std::vector<Millicores> requests_that_pay(const Site& site, const Policy& lowered,
                                          const RequestsPrice& price_of);

}  // namespace edgewise
