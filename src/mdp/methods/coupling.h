#pragma once

#include "mdp/methods/method.h"

// For the methods that solve each tenant alone, and settle in every slot what the site cannot give.
namespace edgewise::mdp {

// Whether the tenants' own policies can never together want more than the site has.
bool never_collide(const std::vector<PolicyTable>& wishes, int servers);

// The rule as one joint table, which can be evaluated exactly, if that is small enough.
Policy couple(const Problem& problem, std::vector<PolicyTable> wishes, Rule rule);

// The bytes of that table and its evaluation; 0 if it would not be made.
double coupling_bytes(const Problem& problem);

}  // namespace edgewise::mdp
