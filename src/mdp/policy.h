#pragma once

#include <functional>
#include <span>
#include <vector>

#include "mdp/solving/grid.h"

namespace edgewise::mdp {

struct Choice {
  int allocation = 0;
  double probability = 1;
};

// The allocation to choose in each state of a grid: by `actions`, or at random by `mixes`.
struct PolicyTable {
  SharedGrid grid;
  std::vector<int> actions;
  std::vector<std::vector<Choice>> mixes;

  template <typename Visit>
  void for_each_choice(std::size_t state, Visit visit) const {
    if (mixes.empty()) {
      visit(Choice{actions[state]});
      return;
    }
    for (const Choice& choice : mixes[state]) {
      visit(choice);
    }
  }

  int draw(std::size_t state, double uniform) const;
  std::vector<int> most_servers() const;  // for each tenant, over the whole table
};

PolicyTable always(const Tenant& tenant, int servers);

// Replaces the servers that each tenant has on by those it gets. Threads may share one.
using Rule = std::function<void(std::span<const int> queues, std::span<int> servers)>;

PolicyTable tabulate(const Rule& rule, SharedGrid grid);

// A whole site's policy. The tables cover the tenants in order: one each, or one for all. Where
// the joint table would be too large, `rule` decides and the tables hold only what each tenant
// asks for.
struct Policy {
  std::vector<PolicyTable> tables;
  Rule rule;
};

}  // namespace edgewise::mdp
