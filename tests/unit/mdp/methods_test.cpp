#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numeric>

#include "mdp/limits.h"
#include "unit/mdp/examples.h"

namespace edgewise::mdp {
namespace {

Tenant coin_tenant() {
  return {.name = "coin",
          .arrivals = Histogram({1, 1}),
          .capacity = exactly(1),
          .queue = 3,
          .costs = {.waiting = 2, .server = 1, .lost = 4, .switch_on = 0.1},
          .slo = {.deadline_slots = 1, .late = 0.1, .loss = 0.1}};
}

TEST(MdpMethods, TheEqualSplitGivesItsRemainderToTheFirstTenants) {
  const Outcome outcome = outcome_of(equal_method, std::vector(3, coin_tenant()), 5);
  std::vector<int> shares;
  for (const TenantFigures& tenant : outcome.figures->tenants) {
    shares.push_back(tenant.max_servers);
  }
  EXPECT_THAT(shares, testing::ElementsAre(2, 2, 1));
}

TEST(MdpMethods, ConservativeKeepsAStaticReservationOnAndGivesTheRestToTheNext) {
  const Outcome outcome = outcome_of(conservative_method, {paper_sp1(), paper_sp2()}, 15);
  EXPECT_EQ(outcome.figures->tenants[0].mean_servers, 7);
  EXPECT_EQ(outcome.figures->tenants[1].max_servers, 8);
  EXPECT_NEAR(outcome.figures->tenants[1].mean_servers, 7.2776088, 1e-6);
}

TEST(MdpMethods, LendingLeavesTheFirstTenantAsIfAlone) {
  const Outcome alone = outcome_of(optimal_method, {coin_tenant()}, 2);
  const Outcome shared = outcome_of(lending_method, std::vector(3, coin_tenant()), 2);
  EXPECT_NEAR(shared.figures->tenants[0].cost, *alone.objective, 1e-9);
  EXPECT_GT(shared.figures->tenants[2].cost, *alone.objective + 0.1);
}

TEST(MdpMethods, ManyTenantsAreSimulatedAndStayWithinTheSite) {
  const Outcome outcome = outcome_of(price_method, std::vector(10, coin_tenant()), 7);
  EXPECT_FALSE(outcome.exact);
  EXPECT_GT(*outcome.objective, *outcome.proposal.lower_bound);
  EXPECT_LT(*outcome.gap, 0.1);

  const std::vector<int> full(10, 3);
  std::vector<int> servers(10);
  outcome.proposal.policy->rule(full, servers);
  EXPECT_EQ(std::reduce(servers.begin(), servers.end()), 7);
}

// A slot without the server loses the next request, so the least is 1 - loss of the time.
TEST(MdpMethods, ConstrainedRandomisesToSpendTheLossBudget) {
  const Tenant tenant{.arrivals = exactly(1),
                      .capacity = exactly(1),
                      .queue = 1,
                      .costs = {.server = 1},
                      .slo = {.late = 1, .loss = 0.3}};
  const Outcome outcome = outcome_of(constrained_method, {tenant}, 2);
  EXPECT_TRUE(outcome.slo_met);
  EXPECT_NEAR(*outcome.proposal.energy_lower_bound, 0.7, 1e-6);
  EXPECT_NEAR(outcome.figures->tenants[0].energy, 0.7, 1e-3);
}

TEST(MdpMethods, ConstrainedTellsAProofFromASearchThatFailed) {
  Tenant tenant = coin_tenant();
  tenant.slo = {.deadline_slots = 3, .late = 1, .loss = 0.4};
  const Outcome unsplittable = outcome_of(constrained_method, std::vector(2, tenant), 1);
  EXPECT_FALSE(unsplittable.figures);
  EXPECT_FALSE(unsplittable.proposal.proved_infeasible);
  EXPECT_TRUE(outcome_of(constrained_method, std::vector(4, tenant), 1).proposal.proved_infeasible);
}

TEST(MdpSimulator, AgreesWithTheExactFiguresOfAJointAndARandomisedPolicy) {
  const std::vector tenants(2, coin_tenant());
  for (const auto& [method, servers] : {std::pair(optimal_method, 1), {constrained_method, 2}}) {
    const Outcome outcome = study(method, {.tenants = tenants, .servers = servers},
                                  Experiment{.runs = 12, .slots = 3000});
    const auto expect_near = [](const Estimate& estimate, double exact) {
      EXPECT_GT(*estimate.margin, 0);
      EXPECT_NEAR(estimate.mean, exact, 2 * *estimate.margin);
    };
    expect_near(outcome.simulation->cost, *outcome.objective);
    expect_near(outcome.simulation->tenants[1].late, outcome.figures->tenants[1].late);
    expect_near(outcome.simulation->tenants[1].loss, outcome.figures->tenants[1].loss);
  }
}

TEST(MdpLimits, TheJointModelOfManyTenantsDoesNotFitButTheOthersDo) {
  const std::vector tenants(200, paper_sp2());
  const Problem problem{.tenants = tenants, .servers = 1500};
  EXPECT_THAT(*why_too_large(optimal_method, problem, 0x1p31), testing::HasSubstr("GiB of memory"));
  EXPECT_THAT(methods_that_fit(problem, 0x1p31), testing::IsSupersetOf({"equal", "price"}));
}

}  // namespace
}  // namespace edgewise::mdp
