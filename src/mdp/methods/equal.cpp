#include "mdp/methods/method.h"

// Every server is always on. What does not divide evenly goes to the highest priorities.
namespace edgewise::mdp {
namespace {

int equal_share(const Problem& problem, int rank) {
  const auto tenants = static_cast<int>(problem.tenants.size());
  return problem.servers / tenants + (rank < problem.servers % tenants ? 1 : 0);
}

Proposal propose_equal(const Problem& problem) {
  Policy policy;
  for (int rank = 0; rank < std::ssize(problem.tenants); ++rank) {
    policy.tables.push_back(always(problem.tenants[rank], equal_share(problem, rank)));
  }
  return {.policy = std::move(policy)};
}

GridSize size_of_equal(const Problem& problem) {
  return size_of_own_grids(problem.tenants, equal_share(problem, 0), false);
}

}  // namespace

const Method equal_method{"equal", "the paper's baseline; an equal split of the servers, always on",
                          propose_equal, size_of_equal};

}  // namespace edgewise::mdp
