#include <gtest/gtest.h>

#include <cmath>

#include "unit/mdp/examples.h"

namespace edgewise::mdp {
namespace {

Tenant steady_tenant(int arrivals, int capacity, int queue, const Costs& costs) {
  return {
      .arrivals = exactly(arrivals), .capacity = exactly(capacity), .queue = queue, .costs = costs};
}

TEST(MdpSolver, ServesInBatchesWhenThatChainIsPeriodic) {
  // A server every k-th slot costs 8 / k + (k - 1) / 2 a slot, which is least at k = 4.
  const Tenant tenant = steady_tenant(1, 10, 10, {.waiting = 1, .server = 8, .lost = 100});
  const Outcome outcome = outcome_of(optimal_method, {tenant}, 1);
  ASSERT_TRUE(outcome.converged);
  EXPECT_NEAR(*outcome.objective, 3.5, 1e-9);
  EXPECT_NEAR(outcome.figures->tenants[0].mean_servers, 0.25, 1e-9);
  EXPECT_NEAR(outcome.figures->tenants[0].late, 0.75, 1e-9);
}

TEST(MdpSolver, KeepsTheQueueEmptyWhenItCouldNeverBeWorkedOff) {
  const Tenant tenant = steady_tenant(2, 2, 9, {.waiting = 1, .server = 1, .lost = 1});
  const Outcome outcome = outcome_of(optimal_method, {tenant}, 1);
  ASSERT_TRUE(outcome.converged);
  EXPECT_NEAR(*outcome.objective, 1, 1e-9);
  EXPECT_LT(*outcome.gap, 1e-9);
}

TEST(MdpSolver, LosesEverythingWithNoServers) {
  const Tenant tenant = paper_sp2();
  for (const Method& method : {optimal_method, conservative_method, lending_method, price_method}) {
    const Outcome outcome = outcome_of(method, {tenant, tenant}, 0);
    ASSERT_TRUE(outcome.converged) << method.name;
    EXPECT_NEAR(*outcome.objective, 2 * 6.2e-6 * (100 + 10), 1e-12);
    EXPECT_NEAR(outcome.figures->tenants[1].loss, 1, 1e-9);
    EXPECT_EQ(outcome.figures->tenants[1].late, 0);
  }
}

TEST(MdpSolver, CostsNothingWithNoArrivals) {
  Tenant tenant = paper_sp2(20);
  tenant.arrivals = exactly(0);
  for (const int servers : {0, 3}) {
    for (const Method& method : {optimal_method, price_method, constrained_method}) {
      const Outcome outcome = outcome_of(method, {tenant}, servers);
      EXPECT_TRUE(outcome.converged && outcome.slo_met) << method.name << servers;
      EXPECT_EQ(outcome.objective, 0);
      EXPECT_EQ(outcome.gap, 0);
    }
  }
}

TEST(MdpSolver, BreaksTiesTowardsFewerServers) {
  const Tenant free_of_charge = steady_tenant(4, 2, 4, {});
  EXPECT_EQ(solve(make_grid(free_of_charge, 5), {}).policy.most_servers().front(), 0);
  const Tenant free_servers = steady_tenant(4, 2, 4, {.waiting = 1});
  EXPECT_EQ(solve(make_grid(free_servers, 5), {}).policy.most_servers().front(), 2);
}

TEST(MdpSolver, PaysForASwitchThatTakesABillionSlotsToEarnItsCost) {
  const Tenant tenant = steady_tenant(1, 2, 3, {.waiting = 1, .server = 1, .switch_on = 1e9});
  const Outcome outcome = outcome_of(optimal_method, {tenant}, 2, {.max_sweeps = 20000});
  ASSERT_TRUE(outcome.converged);
  EXPECT_NEAR(*outcome.objective, 1, 1e-7);  // the last digit of a probability, times 1e9
}

TEST(MdpSolver, SaysWhenItRanOutOfSweepsAndStillBracketsTheOptimum) {
  const SharedGrid grid = make_grid(paper_sp2(), 8);
  const Solution early = solve(grid, {.max_sweeps = 5});
  const Solution done = solve(grid, {});
  EXPECT_FALSE(early.convergence.converged);
  EXPECT_GT(early.convergence.gap, 0.1);
  EXPECT_TRUE(done.convergence.converged);
  EXPECT_LT(early.cost.low, done.cost.low);
  EXPECT_GT(early.cost.high, done.cost.high);
}

// Up or down by one with equal chances, so that every length from 0 to queue - 1 is as likely.
TEST(MdpFigures, AQueueAtExactlyFullLoadIsUniform) {
  constexpr int queue = 150;
  const Tenant tenant{.arrivals = Histogram({1, 0, 1}), .capacity = exactly(1), .queue = queue};
  const Figures figures = figures_of(std::array{always(tenant, 1)});
  ASSERT_TRUE(figures.converged);
  EXPECT_NEAR(figures.tenants[0].mean_queue, (queue - 1) / 2.0, 1e-6);
  EXPECT_NEAR(figures.tenants[0].loss, 0.5 / queue, 1e-9);
}

TEST(MdpFigures, WeighsTheEndsThatARandomStartCanLeadTo) {
  PolicyTable policy = always(steady_tenant(0, 1, 0, {.server = 1}), 2);
  constexpr double rarely = 1e-7;
  policy.mixes = {{{0, 1 - 4 * rarely}, {1, 3 * rarely}, {2, rarely}}, {{1, 1}}, {{2, 1}}};
  const Figures figures = figures_of({&policy, 1});
  ASSERT_TRUE(figures.converged);
  EXPECT_NEAR(figures.tenants[0].mean_servers, 0.75 * 1 + 0.25 * 2, 1e-6);
}

TEST(MdpFigures, SaysWhenTheWorkRanOut) {
  EXPECT_FALSE(figures_of(std::array{always(paper_sp2(), 7)}, {.work = 1e5}).converged);
}

TEST(MdpFigures, AJointTableOfIndependentTenantsGivesEachItsOwnFigures) {
  std::vector<Tenant> tenants = {paper_sp1(), paper_sp2(30)};
  tenants[0].slo.deadline_slots = 1;
  tenants[1].slo.deadline_slots = 2;
  const Rule fixed = [](std::span<const int> /*queues*/, std::span<int> servers) {
    servers[0] = 3;
    servers[1] = 6;
  };
  const Figures joint = figures_of(std::array{tabulate(fixed, make_grid(tenants, 9))});
  for (const int i : {0, 1}) {
    const TenantFigures alone = figures_of(std::array{always(tenants[i], 3 + 3 * i)}).tenants[0];
    EXPECT_GT(alone.late, 1e-4);
    EXPECT_NEAR(joint.tenants[i].late, alone.late, 1e-10);
    EXPECT_NEAR(joint.tenants[i].loss, alone.loss, 1e-10);
  }
}

}  // namespace
}  // namespace edgewise::mdp
