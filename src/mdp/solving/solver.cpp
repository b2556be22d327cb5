#include "mdp/solving/solver.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "mdp/solving/backup.h"
#include "mdp/solving/extrapolation.h"
#include "mdp/solving/flow.h"

namespace edgewise::mdp {
namespace {

constexpr double solve_work = 4e11;  // multiply-adds: about a minute
constexpr unsigned first_stall_check = 256;
constexpr unsigned undamped_sweeps = 64;  // most solves end within these, and sooner for it

int sweep_limit(const Grid& grid, const Criterion& criterion) {
  const double affordable = std::clamp(solve_work / size_of(grid).sweep_work, 100.0, 5e6);
  return criterion.max_sweeps.value_or(static_cast<int>(affordable));
}

// With random arrivals a queue reaches all its lengths, so the long-run cost is the same from every
// start. The exception is a queue that has constant arrivals and that may never be emptied.
bool cost_may_depend_on_start(const Grid& grid) {
  return std::ranges::any_of(grid.axes(), [&](const Axis& axis) {
    return axis.arrivals.size() == 1 &&
           (grid.tenants() > 1 || axis.service.back().last() <= axis.arrivals.first());
  });
}

// The largest rise in value among the states that the policy visits from the empty one.
double highest_reachable_rise(const PolicyTable& policy, const std::vector<double>& values,
                              const std::vector<double>& costs) {
  const Grid& grid = *policy.grid;
  double highest = 0;
  for_each_reachable(policy, [&](int allocation, std::size_t cell) {
    const int action = policy.actions[grid.state(allocation, cell)];
    double backup = costs[grid.state(action, cell)];
    for (std::size_t i = 0; i < grid.tenants(); ++i) {
      const Costs& prices = grid.axes()[i].tenant.costs;
      backup += prices.switching(grid.shares(allocation)[i], grid.shares(action)[i]);
    }
    highest = std::max(highest, backup - values[grid.state(allocation, cell)]);
  });
  return highest;
}

}  // namespace

Solver::Solver(SharedGrid grid) : grid_(std::move(grid)), values_(grid_->states()) {}

// Values rise with the queues, so the extremes are in the first and last cells of a block.
double Solver::rounding_noise() const {
  double largest = 0;
  for (int allocation = 0; allocation < grid_->allocations(); ++allocation) {
    largest = std::max({largest, std::abs(values_[grid_->state(allocation, 0)]),
                        std::abs(values_[grid_->state(allocation, grid_->block() - 1)])});
  }
  return 32 * std::numeric_limits<double>::epsilon() * largest;
}

Solution Solver::solve(const Criterion& criterion, double price) {
  const Backup backup(*grid_, criterion.discount, price);
  const int limit = sweep_limit(*grid_, criterion);
  const bool may_stall = cost_may_depend_on_start(*grid_);
  std::vector<double> costs(values_.size());
  DriftFollower drift;
  Solution solution{.convergence = {.converged = false}};
  Bracket& cost = solution.cost;

  const auto resolution = [&] {
    return criterion.tolerance * std::max(cost.low, 0.0) + rounding_noise();
  };
  const auto tie_margin = [&] {
    constexpr double relative_tie = 1e-10;
    return relative_tie * std::max(cost.low, 0.0) + rounding_noise() +
           std::numeric_limits<double>::min();
  };
  // The least and greatest rise in value bracket the optimal cost a slot (Odoni; MacQueen).
  while (solution.sweeps < limit && !solution.convergence.converged) {
    drift.follow(values_, cost.width());
    backup.cost_to_go(values_, costs);
    const double level = (1 - criterion.discount) * values_.front();
    // No start is cheaper than the empty one, so the least rise bounds its cost in any case.
    const auto sweeps = static_cast<unsigned>(++solution.sweeps);
    double reachable_high = std::numeric_limits<double>::infinity();
    if (may_stall && sweeps >= first_stall_check && std::has_single_bit(sweeps)) {
      const PolicyTable greedy{grid_, backup.best_actions(costs, tie_margin())};
      reachable_high = highest_reachable_rise(greedy, values_, costs);
    }
    const double share = sweeps <= undamped_sweeps ? 1 : damping;
    const Bracket rise = backup.improve(costs, values_.front(), share, values_);
    cost = {level + rise.low, level + std::min(rise.high, reachable_high)};
    solution.convergence.converged = cost.width() <= resolution();
  }

  backup.cost_to_go(values_, costs);
  solution.policy = {grid_, backup.best_actions(std::move(costs), tie_margin())};
  cost.low = std::max(cost.low, 0.0);
  const bool is_zero = cost.high <= rounding_noise();
  solution.convergence.gap = is_zero ? 0 : std::max(cost.width(), 0.0) / cost.high;
  return solution;
}

std::vector<double> Solver::cost_to_go(double discount) const {
  std::vector<double> costs(values_.size());
  Backup(*grid_, discount, 0).cost_to_go(values_, costs);
  return costs;
}

Solution solve(SharedGrid grid, const Criterion& criterion) {
  return Solver(std::move(grid)).solve(criterion);
}

}  // namespace edgewise::mdp
