#pragma once

#include <span>
#include <vector>

// Sharing servers so that the tenants' costs sum to the least. `costs[i][n]` is what n servers
// cost tenant i; the share of each goes to `shares`.
namespace edgewise::mdp {

using CostCurves = std::vector<std::vector<double>>;

// By dynamic programme. A cost may be infinite; returns the sum, which is so if nothing fits.
double share_exactly(const CostCurves& costs, int servers, std::span<int> shares);

// The steepest step first, for curves that end at their least cost. Exact if they are convex, and
// far quicker for many tenants.
void share_greedily(const CostCurves& costs, int servers, std::span<int> shares);

}  // namespace edgewise::mdp
