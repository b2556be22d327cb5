#pragma once

#include <vector>

namespace edgewise::mdp {

// Where a linear iteration is heading, from evenly spaced iterates (at least three): the blend of
// them whose steps cancel best. This is reduced rank extrapolation. The blend's weights sum to 1,
// so whatever the iteration conserves is kept.
std::vector<double> extrapolate(const std::vector<std::vector<double>>& iterates);

// Speeds up value iteration, which `extrapolate` cannot: it is linear only while the policy stays
// the same. Values may drift one way for millions of sweeps, until a costly switch pays off or the
// cost of a full queue has reached the empty end. This class skips along such a drift, in strides
// that grow while they help. The solver's bounds hold for any values, so a bad stride costs only
// time.
class DriftFollower {
 public:
  // Call before every sweep, with the width of the last bracket.
  void follow(std::vector<double>& values, double width);

 private:
  double windows_to_skip(const std::vector<double>& drift) const;

  int window_ = 32;  // sweeps
  int sweeps_until_check_ = 64;
  double longest_stride_ = 4;  // the most windows in one stride
  double width_at_last_stride_ = 0;
  std::vector<double> last_values_;
  std::vector<double> last_drift_;
};

}  // namespace edgewise::mdp
