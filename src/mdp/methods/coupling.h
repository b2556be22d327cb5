#pragma once

#include "mdp/methods/method.h"

// For the methods that solve each tenant alone, and then use a rule in each slot in which the
// tenants together want more servers than the site has.
namespace edgewise::mdp {

// Whether the tenants' own policies can never together want more than the site has.
bool always_fit_together(const std::vector<PolicyTable>& own_policies, int servers);

// The rule as one joint table, which can be evaluated exactly, if that is small enough.
Policy couple(const Problem& problem, std::vector<PolicyTable> own_policies, Rule rule);

// The bytes of that table and its evaluation; 0 if it would not be made.
double coupling_bytes(const Problem& problem);

}  // namespace edgewise::mdp
