#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "mdp/policy.h"

namespace edgewise::mdp {

// The defaults are the paper's.
struct Experiment {
  int runs = 40;
  int slots = 10000;
  std::uint64_t seed = 1;
};

// A mean over runs.
struct Estimate {
  double mean = 0;
  std::optional<double> margin;  // half the 95% interval; one run has none
};

// Shares are of the requests that were served or lost in the counted slots.
struct SimulatedTenant {
  Estimate in_time;
  Estimate late;
  Estimate loss;
  Estimate servers;
  double cost = 0;
  double energy = 0;
  double mean_queue = 0;
  int max_servers = 0;
};

struct Simulation {
  Experiment experiment;
  int warm_up_slots = 0;  // before the counted ones, so that the empty start leaves no bias
  Estimate cost;
  Estimate energy;
  Estimate servers;
  Estimate discounted_cost;  // a slot, from the empty start
  std::vector<SimulatedTenant> tenants;
};

int warm_up_slots(std::span<const Tenant> tenants, int counted_slots);

// Follows every request through its queue. All policies meet the same arrivals.
Simulation simulate(const Policy& policy, const Experiment& experiment, double discount = 1);

}  // namespace edgewise::mdp
