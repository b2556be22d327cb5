#include <algorithm>

#include "mdp/methods/coupling.h"
#include "mdp/parallel.h"

// Nothing is reserved. In each slot, in priority order, a tenant follows the policy that would be
// optimal if it always had the servers that are now left.
namespace edgewise::mdp {
namespace {

// One tenant's policies for fewest, fewest + 1, ... servers; the last serves for any more too.
struct Ladder {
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
  for_each_index(tenants.size(), [&](std::size_t i) {
    solutions[i] = solve(make_grid(*tenants[i], servers[i]), criterion);
  });
  std::vector<PolicyTable> tables;
  for (Solution& solution : solutions) {
    convergence.include(solution.convergence);
    tables.push_back(std::move(solution.policy));
  }
  return tables;
}

std::vector<Ladder> build_ladders(const Problem& problem, const std::vector<PolicyTable>& wishes,
                                  Convergence& convergence) {
  std::vector<Ladder> ladders;
  int surely_left = problem.servers;
  for (std::size_t i = 0; i < wishes.size(); ++i) {
    const int wanted = wishes[i].most_servers().front();
    Ladder ladder{.fewest = std::min(surely_left, wanted)};
    std::vector<int> rungs;
    for (int servers = ladder.fewest; servers < wanted; ++servers) {
      rungs.push_back(servers);
    }
    ladder.tables = solve_each(std::vector(rungs.size(), &problem.tenants[i]), rungs,
                               problem.criterion, convergence);
    ladder.tables.push_back(wishes[i]);
    ladders.push_back(std::move(ladder));
    surely_left = std::max(surely_left - wanted, 0);
  }
  return ladders;
}

Proposal propose_lending(const Problem& problem) {
  Proposal proposal;
  std::vector<const Tenant*> tenants;
  std::vector<int> useful;
  for (const Tenant& tenant : problem.tenants) {
    tenants.push_back(&tenant);
    useful.push_back(useful_servers(tenant, problem.servers));
  }
  auto wishes = solve_each(tenants, useful, problem.criterion, proposal.convergence);
  if (never_collide(wishes, problem.servers)) {
    proposal.policy = Policy{std::move(wishes)};
    return proposal;
  }
  Rule rule = [ladders = build_ladders(problem, wishes, proposal.convergence),
               total = problem.servers](std::span<const int> queues, std::span<int> servers) {
    int left = total;
    for (std::size_t i = 0; i < ladders.size(); ++i) {
      servers[i] = ladders[i].servers_for(left, queues[i], servers[i]);
      left -= servers[i];
    }
  };
  proposal.policy = couple(problem, std::move(wishes), std::move(rule));
  return proposal;
}

GridSize size_of_lending(const Problem& problem) {
  GridSize size = size_apart(problem.tenants, problem.servers, true);
  size.bytes += coupling_bytes(problem);
  int surely_left = problem.servers;
  for (const Tenant& tenant : problem.tenants) {
    const int useful = useful_servers(tenant, problem.servers);
    const int fewest = std::min(surely_left, useful);
    // Of the rungs' tables only the actions stay.
    size.bytes += (useful - fewest) * size_of(tenant, (useful + fewest) / 2).states * sizeof(int);
    surely_left = std::max(surely_left - useful, 0);
  }
  return size;
}

}  // namespace

const Method lending_method{"lending", propose_lending, size_of_lending};

}  // namespace edgewise::mdp
