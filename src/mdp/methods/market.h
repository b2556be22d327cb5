#pragma once

#include <vector>

#include "mdp/methods/method.h"

namespace edgewise::mdp {

// The Lagrangian relaxation of the limit on servers: each tenant is solved alone, and pays a price
// for each server on top of its cost. For any price p, the sum of the tenants' optimal costs less p
// times the site's servers is a lower bound on the cost of any policy.
class Market {
 public:
  explicit Market(const Problem& problem);

  struct Response {
    double price = 0;
    double bound = 0;
    std::vector<PolicyTable> own_policies;
    Convergence convergence;
  };

  // A rough response takes a bounded amount of work. Its bound holds all the same.
  Response respond(double price, bool roughly);

  // The response whose bound is highest.
  Response clear();

  // As Backup::cost_to_go, for each tenant, with the last response's price on later slots only.
  std::vector<std::vector<double>> costs_to_go() const;

 private:
  // The bound as a straight line in the price, if the tenants kept one response's policies. The
  // true bound is never above it.
  struct Tangent {
    double at_zero = 0;
    double slope = 0;  // mean servers wanted beyond the site's
  };

  Tangent tangent_of(const Response& response) const;
  Tangent tangent_of_no_servers() const;

  Problem problem_;
  std::vector<Solver> solvers_;
  int rough_sweeps_ = 0;
};

}  // namespace edgewise::mdp
