#pragma once

#include <string>
#include <vector>

#include "policy/policy.h"

namespace edgewise {

// The keys of the Prometheus queries that the controller needs for this policy and the site lacks.
std::vector<std::string> missing_queries(const Site& site, const Policy& policy);

}  // namespace edgewise
