#pragma once

#include <vector>

#include "mdp/study.h"
#include "outputs/report/report_page.h"

namespace edgewise {

// The servers that each of the first `most` tenants is given. A tenant's own table is shown whole.
// A joint table is cut along two queues, at the allocation nearest to the mean one.
std::vector<HeatMap> mdp_policy_maps(const mdp::Outcome& outcome, std::size_t most);

}  // namespace edgewise
