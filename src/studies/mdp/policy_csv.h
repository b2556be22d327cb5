#pragma once

#include <string>

#include "mdp/policy.h"

namespace edgewise {

// Tables of one tenant each: `tenant,queue,servers,next_servers,probability`. A joint table has a
// row a state, with a queue, servers and next_servers column for every tenant.
std::string mdp_policy_csv(const mdp::Policy& policy);

}  // namespace edgewise
