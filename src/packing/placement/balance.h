#pragma once

#include <vector>

#include "packing/placement/placement.h"

namespace edgewise::packing {

// Soft-peak's cost is the sum, over servers and times, of exp(sharpness * (load - 1)): a smooth
// stand-in for the peak that also counts near misses. Each workload's load is first drawn a little
// towards its own peak, since tomorrow's peaks will not come at today's times. The exponential of a
// sum is a product of one factor for each workload, so trying a move needs no exponential.
struct RiskFactors {
  RiskFactors(const Loads& loads, int servers);

  Rows rows;
  std::size_t width = 0;
};

// A placement with each server's cost kept up to date.
class Balance {
 public:
  Balance(const RiskFactors& factors, const Apart& apart, int servers);

  const Placement& placement() const { return placement_; }
  int servers() const { return static_cast<int>(risks_.size()); }
  double cost_of(int server) const;
  double cost() const;
  // The cost with each risk capped, as the changes below count it. It is less than `cost_of` only
  // on a server far past full.
  float counted_cost_of(int server) const;

  // The server other than its own that may take the workload at the least cost, or `unplaced`.
  int cheapest_server(std::size_t workload) const;

  // Changes of cost; infinite where the step would put conflicting workloads together, or moves
  // nothing.
  float cost_of_move(std::size_t workload, int server) const;
  float cost_of_swap(std::size_t a, std::size_t b) const;

  void move(std::size_t workload, int server);
  void swap(std::size_t a, std::size_t b);

  // Places those that have no server, riskiest first. It adds a server only for a workload that has
  // a conflict on every server.
  void place_the_rest();

  void prefetch(std::size_t workload) const;

 private:
  void add_server();
  void rebuild(int server);
  void exchange(int server, std::span<const float> joining, std::span<const float> leaving);

  const RiskFactors* factors_;
  const Apart* apart_;
  Placement placement_;
  std::vector<std::vector<double>> products_;
  Rows risks_;    // the products as floats, cut off before they can overflow
  Rows nothing_;  // the factor of no workload
};

}  // namespace edgewise::packing
