#include "mdp/methods/method.h"

namespace edgewise::mdp {
namespace {

Proposal propose_optimal(const Problem& problem) {
  Solution solution = solve(make_grid(problem.tenants, problem.servers), problem.criterion);
  Policy policy;
  policy.tables.push_back(std::move(solution.policy));
  return {.policy = std::move(policy),
          .convergence = solution.convergence,
          .lower_bound = solution.cost.low};
}

GridSize size_of_optimal(const Problem& problem) {
  return size_of(problem.tenants, problem.servers);
}

}  // namespace

const Method optimal_method{"optimal",
                            "the least whole cost, with all tenants as one Markov decision process",
                            propose_optimal, size_of_optimal};

}  // namespace edgewise::mdp
