#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "mdp/methods/knapsack.h"
#include "unit/mdp/brute_force.h"
#include "unit/mdp/examples.h"

namespace edgewise::mdp {
namespace {

// Near enough to 1 to stand for the long-run average, in a chain of any shape.
constexpr double almost_undiscounted = 1 - 1e-8;

int any_up_to(int most) {
  return *rc::gen::resize(100, rc::gen::inRange(0, most + 1));
}

// Often with holes, or with a single count, so that periodic and split chains come up.
Histogram any_histogram(int most) {
  std::vector<double> weights(most + 1);
  for (int drawn = any_up_to(3); drawn >= 0; --drawn) {
    ++weights[any_up_to(most)];
  }
  return Histogram(weights);
}

Tenant any_tenant(int longest_queue) {
  const auto cost = [] { return any_up_to(4) * 0.37; };
  return {.arrivals = any_histogram(3),
          .capacity = any_histogram(3),
          .queue = any_up_to(longest_queue),
          .costs = {cost(), cost(), 3 * cost(), cost(), cost()},
          .slo = {.deadline_slots = any_up_to(2)}};
}

std::vector<Tenant> any_tenants() {
  const int count = 1 + any_up_to(2);
  std::vector<Tenant> tenants;
  tenants.reserve(count);
  for (int i = 0; i < count; ++i) {
    tenants.push_back(any_tenant(count == 1 ? 8 : 4 - count));
  }
  return tenants;
}

RC_GTEST_PROP(MdpProperty, TheOptimumIsThatOfPolicyIteration, ()) {
  const std::vector<Tenant> tenants = any_tenants();
  const int servers = any_up_to(5 - static_cast<int>(tenants.size()));
  const brute_force::DenseModel dense(tenants, servers);

  const Outcome discounted = outcome_of(optimal_method, tenants, servers, {.discount = 0.9});
  RC_ASSERT(discounted.converged);
  RC_ASSERT(std::abs(*discounted.objective - dense.optimal_cost(0.9)) < 1e-8);

  const Outcome average = outcome_of(optimal_method, tenants, servers);
  RC_ASSERT(average.converged);
  RC_ASSERT(std::abs(*average.objective - dense.optimal_cost(almost_undiscounted)) < 1e-4);
  RC_ASSERT(std::abs(*average.objective - *average.proposal.lower_bound) < 1e-7);
}

RC_GTEST_PROP(MdpProperty, LatenessIsThatOfFollowingEveryRequestsAge, ()) {
  const Tenant tenant = any_tenant(4);
  PolicyTable policy = always(tenant, 1 + any_up_to(1));
  for (int& action : policy.actions) {
    action = any_up_to(policy.grid->servers());
  }
  const double late = figures_of({&policy, 1}).tenants.front().late * tenant.arrivals.mean();
  RC_ASSERT(std::abs(late - brute_force::late_requests(policy, 1 - 1e-9)) < 1e-5);
}

RC_GTEST_PROP(MdpProperty, NoMethodBeatsTheOptimumAndNoBoundExceedsIt, ()) {
  const std::vector<Tenant> tenants = {any_tenant(3), any_tenant(3)};
  const int servers = any_up_to(3);
  const double optimum = *outcome_of(optimal_method, tenants, servers).objective;
  for (const Method& method : {conservative_method, equal_method, lending_method, price_method}) {
    const Outcome outcome = outcome_of(method, tenants, servers);
    RC_ASSERT(*outcome.objective > optimum - 1e-7);
    RC_ASSERT(outcome.proposal.lower_bound.value_or(0) < optimum + 1e-7);
    RC_ASSERT(outcome.figures->total(&TenantFigures::mean_servers) < servers + 1e-9);
  }
}

RC_GTEST_PROP(MdpProperty, ConstrainedDoesAtLeastAsWellAsAnyFixedNumberOfServers, ()) {
  Tenant tenant = any_tenant(6);
  tenant.slo.late = 0.05 * any_up_to(6);
  tenant.slo.loss = 0.05 * any_up_to(6);
  const int servers = any_up_to(3);
  const Outcome outcome = outcome_of(constrained_method, {tenant}, servers);
  RC_ASSERT(outcome.slo_met == outcome.figures.has_value());
  for (int fixed = 0; fixed <= servers; ++fixed) {
    const Outcome rival = outcome_of(equal_method, {tenant}, fixed);
    if (rival.slo_met) {
      RC_ASSERT(outcome.slo_met);
      const double energy = outcome.figures->tenants.front().energy;
      RC_ASSERT(energy < rival.figures->tenants.front().energy + 1e-9);
      RC_ASSERT(energy > *outcome.proposal.energy_lower_bound - 1e-6);
    }
  }
}

RC_GTEST_PROP(MdpProperty, BothKnapsacksFindTheBestShareOfConvexCosts, ()) {
  CostCurves curves(3);
  brute_force::Counts most;
  for (std::vector<double>& curve : curves) {
    most.push_back(any_up_to(4));
    const double steepness = 1 + any_up_to(9);
    for (int lacking = most.back(); lacking >= 0; --lacking) {
      curve.push_back(steepness * lacking * lacking);
    }
  }
  const int servers = any_up_to(12);
  const auto sum = [&](const brute_force::Counts& shares) {
    return curves[0][shares[0]] + curves[1][shares[1]] + curves[2][shares[2]];
  };
  const double least = sum(std::ranges::min(brute_force::all_counts(most, servers), {}, sum));

  brute_force::Counts shares(3);
  RC_ASSERT(share_exactly(curves, servers, shares) == least);
  RC_ASSERT(sum(shares) == least);
  share_greedily(curves, servers, shares);
  RC_ASSERT(sum(shares) == least);
  RC_ASSERT(std::reduce(shares.begin(), shares.end()) <= servers);
}

}  // namespace
}  // namespace edgewise::mdp
