#include "mdp/evaluation/figures.h"

#include <algorithm>

#include "mdp/evaluation/lateness.h"

namespace edgewise::mdp {
namespace {

double share_of_offered(double requests, const Tenant& tenant) {
  const double offered = tenant.arrivals.mean();
  return offered > 0 ? std::min(requests / offered, 1.0) : 0;
}

std::vector<double> switching_costs(const PolicyTable& policy, const Spread& spread,
                                    double discount) {
  const Grid& grid = *policy.grid;
  std::vector<double> costs(grid.tenants());
  const auto pay = [&](int allocation, std::size_t cell, double mass) {
    policy.for_each_choice(grid.state(allocation, cell), [&](const Choice& choice) {
      for (std::size_t i = 0; i < costs.size(); ++i) {
        costs[i] += mass * choice.probability *
                    grid.axes()[i].tenant.costs.switching(grid.shares(allocation)[i],
                                                          grid.shares(choice.allocation)[i]);
      }
    });
  };
  pay(0, 0, 1 - discount);
  Flow flow(grid);
  for (int allocation = 0; allocation < std::ssize(spread); ++allocation) {
    if (!spread[allocation].empty()) {
      flow.advance(allocation, spread[allocation])
          .for_each_cell(
              [&](std::size_t cell, double mass) { pay(allocation, cell, discount * mass); });
    }
  }
  return costs;
}

Figures costs_under(const PolicyTable& policy, const Occupancy& occupancy, double discount) {
  const Grid& grid = *policy.grid;
  const std::vector<double> switching = switching_costs(policy, occupancy.spread, discount);
  Figures figures{.converged = occupancy.converged};
  for (std::size_t i = 0; i < grid.tenants(); ++i) {
    const Axis& axis = grid.axes()[i];
    TenantFigures& own = figures.tenants.emplace_back();
    // Dividing by the whole keeps a constant number of servers exact.
    double whole = 0;
    double lost = 0;
    for (int allocation = 0; allocation < grid.allocations(); ++allocation) {
      double time = 0;
      for (const auto& [cell, mass] : occupancy.spread[allocation]) {
        time += mass;
        own.mean_queue += mass * axis.waiting_at(cell);
        lost += mass * axis.lost[axis.waiting_at(cell)];
      }
      own.mean_servers += time * grid.shares(allocation)[i];
      whole += time;
    }
    own.mean_servers /= whole;
    const Costs& costs = axis.tenant.costs;
    own.energy = costs.server * own.mean_servers + switching[i];
    own.cost = own.energy + costs.waiting * own.mean_queue + costs.lost * lost;
    own.loss = share_of_offered(lost, axis.tenant);
  }
  return figures;
}

}  // namespace

double Figures::total(double TenantFigures::* figure) const {
  double sum = 0;
  for (const TenantFigures& tenant : tenants) {
    sum += tenant.*figure;
  }
  return sum;
}

void Figures::append(const Figures& others) {
  tenants.insert(tenants.end(), others.tenants.begin(), others.tenants.end());
  converged = converged && others.converged;
}

Figures costs_of(const PolicyTable& policy, double discount, const Patience& patience) {
  return costs_under(policy, occupancy_of(policy, discount, patience), discount);
}

Figures figures_of(const PolicyTable& policy, const Patience& patience) {
  const Occupancy occupancy = occupancy_of(policy, 1, patience);
  Figures figures = costs_under(policy, occupancy, 1);
  const std::vector<int> most = policy.most_servers();
  const std::vector<int> most_reachable = most_reachable_servers(policy);
  for (std::size_t i = 0; i < figures.tenants.size(); ++i) {
    const Lateness lateness = lateness_of(policy, occupancy.spread, i, patience);
    figures.converged = figures.converged && lateness.converged;
    figures.tenants[i].late = share_of_offered(lateness.requests, policy.grid->axes()[i].tenant);
    figures.tenants[i].max_servers = most[i];
    figures.tenants[i].max_servers_reachable = most_reachable[i];
  }
  return figures;
}

std::vector<int> most_reachable_servers(const PolicyTable& policy) {
  const Grid& grid = *policy.grid;
  std::vector<int> most(grid.tenants());
  for_each_reachable(policy, [&](int allocation, std::size_t /*cell*/) {
    std::ranges::transform(most, grid.shares(allocation), most.begin(), std::ranges::max);
  });
  return most;
}

}  // namespace edgewise::mdp
