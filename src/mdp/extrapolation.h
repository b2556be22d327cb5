#pragma once

#include <vector>

namespace edgewise::mdp {

// Where a linear iteration is heading, from evenly spaced iterates (at least three): the blend of
// them whose steps cancel best. This is reduced rank extrapolation. The blend's weights sum to 1,
// so whatever the iteration conserves is kept.
std::vector<double> extrapolate(const std::vector<std::vector<double>>& iterates);

}  // namespace edgewise::mdp
