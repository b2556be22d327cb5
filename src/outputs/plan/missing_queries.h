#pragma once

#include <string>
#include <vector>

#include "policy/policy.h"

namespace edgewise {

// The keys of the Prometheus queries that the controller needs for this policy and the site lacks.
std::vector<std::string> missing_queries(const Site& site, const Policy& policy);

// What the controller would lack to run the policy, and the remedy. Empty if it lacks nothing.
// `has_prometheus` says whether it was given an address apart from the site's.
std::string why_it_cannot_run(const Site& site, const Policy& policy, bool has_prometheus);

}  // namespace edgewise
