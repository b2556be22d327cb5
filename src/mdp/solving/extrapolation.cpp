#include "mdp/solving/extrapolation.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "mdp/solving/kernels.h"

namespace edgewise::mdp {
namespace {

// A direction that is new by less than this share of a step is only rounding.
constexpr double least_novelty = 1e-9;

double dot(const std::vector<double>& a, const std::vector<double>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

std::vector<double> difference(std::vector<double> a, const std::vector<double>& b) {
  add_scaled(b, -1, a.data());
  return a;
}

// Moving an iterate by `move` changes the step that follows it by `effect`.
struct Direction {
  std::vector<double> move;
  std::vector<double> effect;

  void subtract(const Direction& other) {
    const double share = dot(effect, other.effect) / dot(other.effect, other.effect);
    add_scaled(other.move, -share, move.data());
    add_scaled(other.effect, -share, effect.data());
  }
};

}  // namespace

// Least squares by Gram and Schmidt, the newest directions first.
std::vector<double> extrapolate(const std::vector<std::vector<double>>& iterates) {
  const auto step_to = [&](std::size_t i) { return difference(iterates[i], iterates[i - 1]); };
  Direction limit{iterates.back(), step_to(iterates.size() - 1)};
  std::vector<Direction> basis;
  for (std::size_t i = iterates.size() - 1; i >= 2; --i) {
    Direction direction{step_to(i), difference(step_to(i), step_to(i - 1))};
    const double length = std::sqrt(dot(direction.move, direction.move));
    for (const Direction& known : basis) {
      direction.subtract(known);
    }
    if (std::sqrt(dot(direction.effect, direction.effect)) <= least_novelty * length) {
      break;
    }
    limit.subtract(direction);
    basis.push_back(std::move(direction));
  }
  return limit.move;
}

// Aitken's extrapolation of a drift that shrinks geometrically. The stride is shorter if the drift
// is also changing direction.
double DriftFollower::windows_to_skip(const std::vector<double>& drift) const {
  const double length = dot(drift, drift);
  const double ratio = dot(drift, last_drift_) / dot(last_drift_, last_drift_);
  if (!std::isfinite(ratio) || ratio <= 0) {
    return 0;
  }
  std::vector<double> turn = last_drift_;
  scale_and_add(drift, 0, -ratio, turn.data());
  const double straight_for = std::sqrt(length / dot(turn, turn));
  return std::min(
      {longest_stride_, straight_for, ratio < 1 ? ratio / (1 - ratio) : longest_stride_});
}

void DriftFollower::follow(std::vector<double>& values, double width) {
  if (--sweeps_until_check_ > 0) {
    return;
  }
  if (last_values_.empty()) {
    last_values_ = values;
  } else if (last_drift_.empty()) {
    last_drift_ = difference(values, last_values_);
    last_values_ = values;
  } else {
    constexpr double growth = 4;
    const bool got_worse = width > 2 * width_at_last_stride_;
    longest_stride_ =
        got_worse ? std::max(longest_stride_ / (growth * growth), growth) : longest_stride_;
    const std::vector<double> drift = difference(values, std::exchange(last_values_, {}));
    const double windows = windows_to_skip(drift);
    add_scaled(drift, windows, values.data());
    longest_stride_ *= windows == longest_stride_ ? growth : 1;
    width_at_last_stride_ = width;
    last_drift_.clear();
    window_ += window_ / 8;
  }
  sweeps_until_check_ = window_;
}

}  // namespace edgewise::mdp
