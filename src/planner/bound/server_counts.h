#pragma once

#include <span>
#include <vector>

#include "model/site.h"

namespace edgewise {

// The states of the bound's dynamic programme: how many servers of each kind are on. In state 0
// only those are that never go off.
//
// Where that would be too many states, kinds with about the same idle power are taken as one. Any
// number of those is then at once the largest and the most frugal, which only lowers the bound.
class ServerCounts {
 public:
  struct Kind {
    std::vector<std::size_t> servers;
    std::size_t stride = 1;  // from a state to the one with one more of them on

    std::size_t count_in(std::size_t state) const { return state / stride % (servers.size() + 1); }
  };

  // Each of the `traits` has a value for each server. Servers are of one kind if all are equal.
  ServerCounts(const Site& site, const std::vector<std::span<const double>>& traits);

  const std::vector<Kind>& kinds() const { return kinds_; }

  // For each state, the sum over the servers that are on, if they are those with the most or the
  // least of their kind.
  std::vector<double> most(std::span<const double> by_server) const;
  std::vector<double> least(std::span<const double> by_server) const;

 private:
  template <typename Order>
  std::vector<double> sums(std::span<const double> by_server, Order order) const;
  double states() const;
  void merge_closest_kinds(const Site& site);

  std::vector<std::size_t> always_on_;
  std::vector<Kind> kinds_;
};

}  // namespace edgewise
