#include "mdp/policy.h"

#include <tbb/parallel_for.h>

#include <algorithm>

namespace edgewise::mdp {

int PolicyTable::draw(std::size_t state, double uniform) const {
  int drawn = 0;
  for_each_choice(state, [&](const Choice& choice) {
    drawn = uniform >= 0 ? choice.allocation : drawn;
    uniform -= choice.probability;
  });
  return drawn;
}

std::vector<int> PolicyTable::most_servers() const {
  std::vector<char> chosen(grid->allocations());
  const std::size_t states = grid->states();
  for (std::size_t state = 0; state < states; ++state) {
    for_each_choice(state, [&](const Choice& choice) { chosen[choice.allocation] = 1; });
  }
  std::vector<int> most(grid->tenants());
  for (int allocation = 0; allocation < grid->allocations(); ++allocation) {
    if (chosen[allocation] != 0) {
      std::ranges::transform(most, grid->shares(allocation), most.begin(), std::ranges::max);
    }
  }
  return most;
}

PolicyTable always(const Tenant& tenant, int servers) {
  const SharedGrid grid = make_grid(tenant, servers);
  return {grid, std::vector<int>(grid->states(), servers)};
}

PolicyTable tabulate(const Rule& rule, SharedGrid grid) {
  std::vector<int> actions(grid->states());
  tbb::parallel_for(std::size_t{0}, grid->block(), [&](std::size_t cell) {
    std::vector<int> queues;
    for (const Axis& axis : grid->axes()) {
      queues.push_back(axis.waiting_at(cell));
    }
    std::vector<int> servers(grid->tenants());
    for (int allocation = 0; allocation < grid->allocations(); ++allocation) {
      std::ranges::copy(grid->shares(allocation), servers.begin());
      rule(queues, servers);
      actions[grid->state(allocation, cell)] = grid->allocation_of(servers);
    }
  });
  return {std::move(grid), std::move(actions)};
}

}  // namespace edgewise::mdp
