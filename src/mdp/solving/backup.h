#pragma once

#include <vector>

#include "mdp/solving/grid.h"
#include "mdp/solving/kernels.h"

namespace edgewise::mdp {

// Bellman's operator without a transition matrix. The expectation is two convolutions along each
// tenant's queue, and the minimum over actions is two passes over the allocations.
class Backup {
 public:
  // `price` is added to the cost of every server.
  Backup(const Grid& grid, double discount, double price);

  // By state: the cost to go once that state's allocation is chosen and its switching is paid.
  void cost_to_go(const std::vector<double>& values, std::vector<double>& costs) const;

  // Moves `values` a `share` of the way to their backup less `shift`. Returns the range of the
  // backup less the values. Overwrites `costs`.
  Bracket improve(std::vector<double>& costs, double shift, double share,
                  std::vector<double>& values) const;

  // The best allocation in each state. One with more servers must win by `margin` a server.
  std::vector<int> best_actions(std::vector<double> costs, double margin) const;

 private:
  template <typename Offer>
  void offer_neighbours(Offer offer) const;

  const Grid* grid_;
  double discount_;
  bool in_parallel_;
  std::vector<double> cell_costs_;
  std::vector<double> allocation_costs_;
};

}  // namespace edgewise::mdp
