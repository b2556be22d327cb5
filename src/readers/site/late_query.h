#pragma once

#include "model/site.h"

namespace edgewise {

// `queries.late` counts by a histogram's edge, which stays as it is when the SLO is edited. Gives
// what is wrong if that edge is above the SLO's latency, and otherwise nothing.
std::string fault_of_late_query(const Tenant& tenant);

}  // namespace edgewise
