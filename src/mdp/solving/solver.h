#pragma once

#include <vector>

#include "mdp/policy.h"
#include "mdp/solving/kernels.h"

namespace edgewise::mdp {

// How far one or more solves got.
struct Convergence {
  bool converged = true;
  double gap = 0;  // the widest bracket, as a share of its cost

  void include(const Convergence& other) {
    converged = converged && other.converged;
    gap = std::max(gap, other.gap);
  }
};

struct Solution {
  PolicyTable policy;  // of tied actions, the one with the fewest servers
  Bracket cost;        // holds both the optimal cost a slot and the policy's
  Convergence convergence;
  int sweeps = 0;
};

// Relative value iteration. It keeps its values, so a second solve at a near price starts warm.
class Solver {
 public:
  explicit Solver(SharedGrid grid);

  // `price` is added to the cost of every server.
  Solution solve(const Criterion& criterion, double price = 0);

  // As Backup::cost_to_go, for the values of the last solve and no price on this slot.
  std::vector<double> cost_to_go(double discount) const;

 private:
  double rounding_noise() const;

  SharedGrid grid_;
  std::vector<double> values_;
};

Solution solve(SharedGrid grid, const Criterion& criterion);

}  // namespace edgewise::mdp
