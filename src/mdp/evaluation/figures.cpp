#include "mdp/evaluation/figures.h"

#include <tbb/parallel_for.h>

#include <algorithm>

#include "mdp/evaluation/lateness.h"

namespace edgewise::mdp {
namespace {

double share_of_offered(double requests, const Tenant& tenant) {
  const double offered = tenant.arrivals.mean();
  return offered > 0 ? std::min(requests / offered, 1.0) : 0;
}

std::vector<double> switching_costs(const PolicyTable& policy, const Distribution& distribution,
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
  for (int allocation = 0; allocation < std::ssize(distribution); ++allocation) {
    if (!distribution[allocation].empty()) {
      flow.advance(allocation, distribution[allocation])
          .for_each_cell(
              [&](std::size_t cell, double mass) { pay(allocation, cell, discount * mass); });
    }
  }
  return costs;
}

Figures costs_under(const PolicyTable& policy, const Occupancy& occupancy, double discount) {
  const Grid& grid = *policy.grid;
  const std::vector<double> switching = switching_costs(policy, occupancy.distribution, discount);
  Figures figures{.converged = occupancy.converged};
  for (std::size_t i = 0; i < grid.tenants(); ++i) {
    const Axis& axis = grid.axes()[i];
    TenantFigures& own = figures.tenants.emplace_back();
    // Dividing by the whole keeps a constant number of servers exact.
    double whole = 0;
    double lost = 0;
    for (int allocation = 0; allocation < grid.allocations(); ++allocation) {
      double time = 0;
      for (const auto& [cell, mass] : occupancy.distribution[allocation]) {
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

Figures long_run_figures(const PolicyTable& policy, const WorkLimits& limits) {
  const Occupancy occupancy = occupancy_of(policy, 1, limits);
  Figures figures = costs_under(policy, occupancy, 1);
  const std::vector<int> most = policy.most_servers();
  const std::vector<int> most_reachable = most_reachable_servers(policy);
  for (std::size_t i = 0; i < figures.tenants.size(); ++i) {
    const Lateness lateness = lateness_of(policy, occupancy.distribution, i, limits);
    figures.converged = figures.converged && lateness.converged;
    figures.tenants[i].late = share_of_offered(lateness.requests, policy.grid->axes()[i].tenant);
    figures.tenants[i].max_servers = most[i];
    figures.tenants[i].max_servers_reachable = most_reachable[i];
  }
  return figures;
}

// Evaluates the tables in parallel, and lists their tenants in order.
template <typename Evaluate>
Figures evaluate_each(std::span<const PolicyTable> tables, Evaluate evaluate) {
  std::vector<Figures> parts(tables.size());
  tbb::parallel_for(std::size_t{0}, tables.size(),
                    [&](std::size_t i) { parts[i] = evaluate(tables[i]); });
  Figures all;
  for (const Figures& part : parts) {
    all.tenants.insert(all.tenants.end(), part.tenants.begin(), part.tenants.end());
    all.converged = all.converged && part.converged;
  }
  return all;
}

}  // namespace

double Figures::total(double TenantFigures::* figure) const {
  double sum = 0;
  for (const TenantFigures& tenant : tenants) {
    sum += tenant.*figure;
  }
  return sum;
}

Figures costs_of(std::span<const PolicyTable> tables, double discount, const WorkLimits& limits) {
  return evaluate_each(tables, [&](const PolicyTable& table) {
    return costs_under(table, occupancy_of(table, discount, limits), discount);
  });
}

Figures figures_of(std::span<const PolicyTable> tables, const WorkLimits& limits) {
  return evaluate_each(tables,
                       [&](const PolicyTable& table) { return long_run_figures(table, limits); });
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
