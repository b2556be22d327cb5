#include "mdp/extrapolation.h"

#include <cmath>
#include <numeric>

#include "mdp/kernels.h"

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

}  // namespace edgewise::mdp
