#include "mdp/methods/market.h"

#include <tbb/parallel_for.h>

#include <algorithm>

#include "mdp/evaluation/figures.h"

namespace edgewise::mdp {
namespace {

constexpr double rough_tolerance = 1e-6;
constexpr double rough_response_work = 6e9;  // multiply-adds, for all tenants together
constexpr double bound_tolerance = 1e-6;
constexpr int most_prices = 24;

}  // namespace

Market::Market(const Problem& problem) : problem_(problem) {
  double sweep_work = 0;
  for (const Tenant& tenant : problem.tenants) {
    const int servers = useful_servers(tenant, problem.servers);
    solvers_.emplace_back(make_grid(tenant, servers));
    sweep_work += size_of(tenant, servers).sweep_work;
  }
  rough_sweeps_ = static_cast<int>(std::clamp(rough_response_work / sweep_work, 100.0, 40000.0));
}

Market::Response Market::respond(double price, bool roughly) {
  Criterion criterion = problem_.criterion;
  if (roughly) {
    criterion.tolerance = std::max(criterion.tolerance, rough_tolerance);
    criterion.max_sweeps = std::min(criterion.max_sweeps.value_or(rough_sweeps_), rough_sweeps_);
  }
  std::vector<Solution> solutions(solvers_.size());
  tbb::parallel_for(std::size_t{0}, solvers_.size(),
                    [&](std::size_t i) { solutions[i] = solvers_[i].solve(criterion, price); });
  Response response{.price = price, .bound = -price * problem_.servers};
  for (Solution& solution : solutions) {
    response.bound += solution.cost.low;
    response.convergence.include(solution.convergence);
    response.own_policies.push_back(std::move(solution.policy));
  }
  return response;
}

Market::Tangent Market::tangent_of(const Response& response) const {
  const WorkLimits rough{
      .movement = 1e-9,
      .work = rough_response_work / static_cast<double>(response.own_policies.size())};
  const Figures figures = costs_of(response.own_policies, problem_.criterion.discount, rough);
  return {figures.total(&TenantFigures::cost),
          figures.total(&TenantFigures::mean_servers) - problem_.servers};
}

Market::Tangent Market::tangent_of_no_servers() const {
  Response response;
  for (const Tenant& tenant : problem_.tenants) {
    response.own_policies.push_back(always(tenant, 0));
  }
  return tangent_of(response);
}

// The bound is concave in the price, so its peak lies under the crossing of a rising and a falling
// tangent (Kelley's cutting planes).
Market::Response Market::clear() {
  Response best = respond(0, true);
  Tangent rising = tangent_of(best);
  if (rising.slope <= 0) {
    return best;
  }
  Tangent falling = tangent_of_no_servers();
  for (int round = 0; round < most_prices; ++round) {
    const double price = (falling.at_zero - rising.at_zero) / (rising.slope - falling.slope);
    const double ceiling = rising.at_zero + rising.slope * price;
    if (price <= 0 || ceiling - best.bound <= bound_tolerance * ceiling) {
      break;
    }
    Response response = respond(price, true);
    const Tangent tangent = tangent_of(response);
    if (response.bound > best.bound) {
      best = std::move(response);
    }
    if (ceiling - (tangent.at_zero + tangent.slope * price) <= bound_tolerance * ceiling) {
      break;
    }
    (tangent.slope > 0 ? rising : falling) = tangent;
  }
  return best;
}

std::vector<std::vector<double>> Market::costs_to_go() const {
  std::vector<std::vector<double>> costs(solvers_.size());
  tbb::parallel_for(std::size_t{0}, solvers_.size(), [&](std::size_t i) {
    costs[i] = solvers_[i].cost_to_go(problem_.criterion.discount);
  });
  return costs;
}

}  // namespace edgewise::mdp
