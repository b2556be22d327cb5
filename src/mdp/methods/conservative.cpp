#include "mdp/methods/method.h"

// In priority order, each tenant is solved alone with the servers that are left, and reserves the
// largest entry of its table (the paper's Section II-E).
namespace edgewise::mdp {
namespace {

Proposal propose_conservative(const Problem& problem) {
  Proposal proposal{.policy = Policy()};
  int left = problem.servers;
  for (const Tenant& tenant : problem.tenants) {
    Solution alone = solve(make_grid(tenant, left), problem.criterion);
    proposal.convergence.include(alone.convergence);
    const int reserved = alone.policy.most_servers().front();
    proposal.policy->tables.push_back(tenant.is_static ? always(tenant, reserved)
                                                       : std::move(alone.policy));
    left -= reserved;
  }
  return proposal;
}

GridSize size_of_conservative(const Problem& problem) {
  return size_of_own_grids(problem.tenants, problem.servers, false);
}

}  // namespace

const Method conservative_method{
    "conservative", "the paper's; each tenant in turn reserves the most servers that it may want",
    propose_conservative, size_of_conservative};

}  // namespace edgewise::mdp
