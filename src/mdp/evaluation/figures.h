#pragma once

#include <vector>

#include "mdp/evaluation/occupancy.h"

namespace edgewise::mdp {

// Means are a slot; shares are of the offered requests.
struct TenantFigures {
  double cost = 0;
  double energy = 0;  // the server and switching terms of the cost
  double mean_servers = 0;
  double mean_queue = 0;
  double loss = 0;
  double late = 0;
  int max_servers = 0;  // in the whole table
  int max_servers_reachable = 0;
};

struct Figures {
  std::vector<TenantFigures> tenants;
  bool converged = true;

  double total(double TenantFigures::* figure) const;
};

// The exact costs and losses of the tables' tenants, starting from the empty state. Lateness and
// the most servers are left out, as they take longer to find.
Figures costs_of(std::span<const PolicyTable> tables, double discount,
                 const WorkLimits& limits = {});

// All of their exact figures, in the long run from the empty state.
Figures figures_of(std::span<const PolicyTable> tables, const WorkLimits& limits = {});

// For each tenant, the most servers that it can be given after starting from the empty state.
std::vector<int> most_reachable_servers(const PolicyTable& policy);

}  // namespace edgewise::mdp
