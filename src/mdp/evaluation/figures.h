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
  void append(const Figures& others);
};

// Exact, from the empty state. It leaves out lateness and the most servers, which cost more.
Figures costs_of(const PolicyTable& policy, double discount, const Patience& patience = {});

// Exact, in the long run from the empty state.
Figures figures_of(const PolicyTable& policy, const Patience& patience = {});

// For each tenant, the most servers that it can be given after starting from the empty state.
std::vector<int> most_reachable_servers(const PolicyTable& policy);

}  // namespace edgewise::mdp
