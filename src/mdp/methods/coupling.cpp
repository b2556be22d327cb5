#include "mdp/methods/coupling.h"

#include "mdp/evaluation/figures.h"

namespace edgewise::mdp {

bool always_fit_together(const std::vector<PolicyTable>& own_policies, int servers) {
  for (const PolicyTable& table : own_policies) {
    servers -= most_reachable_servers(table).front();
    if (servers < 0) {
      return false;
    }
  }
  return true;
}

double coupling_bytes(const Problem& problem) {
  constexpr double largest_table_bytes = 200e6;
  const double bytes = size_of(problem.tenants, problem.servers).bytes;
  return bytes <= largest_table_bytes ? bytes : 0;
}

Policy couple(const Problem& problem, std::vector<PolicyTable> own_policies, Rule rule) {
  if (coupling_bytes(problem) == 0) {
    return {std::move(own_policies), std::move(rule)};
  }
  return {{tabulate(rule, make_grid(problem.tenants, problem.servers))}};
}

}  // namespace edgewise::mdp
