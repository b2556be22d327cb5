#include <tbb/parallel_for.h>

#include <algorithm>

#include "mdp/methods/coupling.h"

// Nothing is reserved. In each slot, in priority order, a tenant follows the policy that would be
// optimal if it always had the servers that are now left.
namespace edgewise::mdp {
namespace {

// One tenant's optimal policies when `fewest`, `fewest + 1`, ... servers are left for it. The last
// one is also used when more are left.
struct PoliciesByServersLeft {
  int fewest = 0;
  std::vector<PolicyTable> tables;

  int servers_for(int left, int waiting, int on) const {
    const PolicyTable& table = tables[std::min<std::size_t>(left - fewest, tables.size() - 1)];
    return table.actions[table.grid->state(std::min(on, table.grid->servers()), waiting)];
  }
};

// Solves `tenants[i]` alone with `servers[i]`, for each i.
std::vector<PolicyTable> solve_each(const std::vector<const Tenant*>& tenants,
                                    const std::vector<int>& servers, const Criterion& criterion,
                                    Convergence& convergence) {
  std::vector<Solution> solutions(tenants.size());
  tbb::parallel_for(std::size_t{0}, tenants.size(), [&](std::size_t i) {
    solutions[i] = solve(make_grid(*tenants[i], servers[i]), criterion);
  });
  std::vector<PolicyTable> tables;
  for (Solution& solution : solutions) {
    convergence.include(solution.convergence);
    tables.push_back(std::move(solution.policy));
  }
  return tables;
}

std::vector<PoliciesByServersLeft> solve_for_servers_left(
    const Problem& problem, const std::vector<PolicyTable>& own_policies,
    Convergence& convergence) {
  std::vector<PoliciesByServersLeft> policies;
  int surely_left = problem.servers;
  for (std::size_t i = 0; i < own_policies.size(); ++i) {
    const int wanted = own_policies[i].most_servers().front();
    PoliciesByServersLeft own{.fewest = std::min(surely_left, wanted)};
    std::vector<int> counts;
    for (int servers = own.fewest; servers < wanted; ++servers) {
      counts.push_back(servers);
    }
    own.tables = solve_each(std::vector(counts.size(), &problem.tenants[i]), counts,
                            problem.criterion, convergence);
    own.tables.push_back(own_policies[i]);
    policies.push_back(std::move(own));
    surely_left = std::max(surely_left - wanted, 0);
  }
  return policies;
}

Proposal propose_lending(const Problem& problem) {
  Proposal proposal;
  std::vector<const Tenant*> tenants;
  std::vector<int> useful;
  for (const Tenant& tenant : problem.tenants) {
    tenants.push_back(&tenant);
    useful.push_back(useful_servers(tenant, problem.servers));
  }
  auto own_policies = solve_each(tenants, useful, problem.criterion, proposal.convergence);
  if (always_fit_together(own_policies, problem.servers)) {
    proposal.policy = Policy{std::move(own_policies)};
    return proposal;
  }
  Rule rule = [policies = solve_for_servers_left(problem, own_policies, proposal.convergence),
               total = problem.servers](std::span<const int> queues, std::span<int> servers) {
    int left = total;
    for (std::size_t i = 0; i < policies.size(); ++i) {
      servers[i] = policies[i].servers_for(left, queues[i], servers[i]);
      left -= servers[i];
    }
  };
  proposal.policy = couple(problem, std::move(own_policies), std::move(rule));
  return proposal;
}

GridSize size_of_lending(const Problem& problem) {
  GridSize size = size_of_own_grids(problem.tenants, problem.servers, true);
  size.bytes += coupling_bytes(problem);
  int surely_left = problem.servers;
  for (const Tenant& tenant : problem.tenants) {
    const int useful = useful_servers(tenant, problem.servers);
    const int fewest = std::min(surely_left, useful);
    // A policy is kept for each of these counts, and of each only its actions.
    size.bytes += (useful - fewest) * size_of(tenant, (useful + fewest) / 2).states * sizeof(int);
    surely_left = std::max(surely_left - useful, 0);
  }
  return size;
}

}  // namespace

const Method lending_method{"lending",
                            "nothing is reserved; each tenant in turn takes from the servers left",
                            propose_lending, size_of_lending};

}  // namespace edgewise::mdp
