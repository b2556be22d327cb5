#pragma once

#include <vector>

namespace edgewise::mdp {

// Where a linear iteration is heading, from evenly spaced iterates (at least three): the blend of
// them whose steps cancel best. This is reduced rank extrapolation. The blend's weights sum to 1,
// so whatever the iteration conserves is kept.
std::vector<double> extrapolate(const std::vector<std::vector<double>>& iterates);

// For value iteration, which is linear only while the policy stays the same. Values may drift one
// way for millions of sweeps, until a costly switch pays or a long queue has been felt end to end.
// This goes along such a drift in strides that grow while they help. The solver's bracket holds
// for any values, so a bad stride costs only time.
class DriftFollower {
 public:
  // Call before every sweep, with the width of the last bracket.
  void follow(std::vector<double>& values, double width);

 private:
  double windows_to_skip(const std::vector<double>& drift) const;

  int window_ = 32;  // sweeps
  int until_look_ = 64;
  double boldness_ = 4;  // the most windows in one stride
  double width_at_last_stride_ = 0;
  std::vector<double> last_values_;
  std::vector<double> last_drift_;
};

}  // namespace edgewise::mdp
