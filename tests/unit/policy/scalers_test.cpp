#include <gmock/gmock.h>

#include <cmath>

#include "policy/error_budget.h"
#include "policy/registry.h"
#include "policy/scale/pod_mdp.h"
#include "support/sites.h"

namespace edgewise {
namespace {

// A day's budget is 1,000 late requests.
Json feedback_for_100k_a_day() {
  return {{"requests", 100'000}, {"unavoidable", {{"late", 0}, {"lost", 0}}}};
}

int replicas_in(const Advice& advice) {
  return std::get<Replicas>(advice.order).count;
}

// A pod takes 5 requests a second, and the stable window is four samples.
class KpaScaler : public testing::Test {
 protected:
  int after(double rate) {
    sample = {.end = sample.end + 15, .length_s = 15, .arrivals = 15 * rate};
    return step(&sample);
  }
  int step(const TenantSample* seen) {
    return pods = replicas_in(
               scaler->step({.sample = seen, .replicas = pods, .ready = pods}, sample.end + 5));
  }

  Tenant tenant = test_tenant();
  TenantSample sample;
  int pods = 4;
  std::unique_ptr<Scaler> scaler = method_named(scaling_methods(), "kpa")
                                       .start(tenant,
                                              {{"min_replicas", 1},
                                               {"first_replicas", 4},
                                               {"hold_s", 0},
                                               {"feedback", feedback_for_100k_a_day()},
                                               {"rate_per_pod", 5},
                                               {"window_s", 60},
                                               {"panic_ratio", 2}},
                                              {});
};

TEST_F(KpaScaler, FollowsTheMeanOfTheStableWindow) {
  EXPECT_EQ(after(20), 4);
  EXPECT_EQ(after(30), 5);
  EXPECT_EQ(after(10), 4);
}

TEST_F(KpaScaler, PanicsAtABurstAndKeepsThosePodsForAWindow) {
  after(20);
  const int panic = after(50);
  EXPECT_EQ(panic, 10);
  EXPECT_THAT((std::array{after(5), after(5), after(5)}), testing::Each(panic));
  EXPECT_EQ(after(5), 1);
}

TEST_F(KpaScaler, TakesNoSampleAsNoNewsButAZeroAsNoDemand) {
  EXPECT_EQ(step(nullptr), 4);
  EXPECT_EQ(after(0), 1);
}

TEST(PerServerScaler, FollowsTheCoresThatAreOpen) {
  const Tenant tenant = test_tenant();
  const auto scaler =
      method_named(scaling_methods(), "per-server").start(tenant, {{"pods_per_core", 0.75}}, {});
  EXPECT_EQ(replicas_in(scaler->step({.open_cpu = 8000}, 0)), 6);
  EXPECT_EQ(replicas_in(scaler->step({.open_cpu = 0}, 15)), 1);
}

TEST(ErrorBudget, CautionGrowsWithMissesBeyondTheAimAndIsBounded) {
  ErrorBudget budget(test_tenant().slo, feedback_for_100k_a_day(), {});
  const TenantSample one_budget_over{.end = 15, .arrivals = 10'000, .late = 80 + 1000};
  budget.spend(one_budget_over);
  budget.spend(one_budget_over);
  EXPECT_NEAR(budget.caution(), std::exp(0.5), 1e-9);
  budget.spend({.end = 30, .arrivals = 1e6, .lost = 1e6});
  EXPECT_NEAR(budget.caution(), std::exp(1), 1e-9);
  budget.spend({.end = 45, .arrivals = 1e9});
  EXPECT_NEAR(budget.caution(), std::exp(-0.1), 1e-9);
}

// One pod carries the quiet level and four the busy one. A slot that lacks any costs 100.
std::vector<ReplicaBand> bands_for(double chance_of_busy, double start_cost) {
  const PodMdp model{.counts = {1, 2, 3, 4},
                     .transitions = {{1 - chance_of_busy, chance_of_busy}, {0.5, 0.5}},
                     .misses = {{0, 0, 0, 0}, {1, 1, 1, 0}}};
  return solve_pod_mdp(model, {.miss = 100, .start = start_cost});
}

TEST(PodMdp, KeepsPodsForABurstOnlyWhenThatIsCheaperThanMeetingItLate) {
  using testing::ElementsAre;
  using testing::FieldsAre;
  EXPECT_THAT(bands_for(0.001, 0), ElementsAre(FieldsAre(1, 1), FieldsAre(4, 4)));
  EXPECT_THAT(bands_for(0.2, 0), ElementsAre(FieldsAre(4, 4), FieldsAre(4, 4)));
}

TEST(PodMdp, ACostOfStartingMakesItKeepPodsThatItWouldNotOrder) {
  EXPECT_THAT(bands_for(0.1, 200).front(), testing::FieldsAre(1, 4));
}

// Advice lowers `replicas.min`, and what runs today must not change with it.
TEST(CurrentPolicy, HasTheMinimumThatTheHpaHasToday) {
  Site site = test_site(1);
  site.tenants[0].hpa_min_replicas = 3;
  EXPECT_EQ(current_policy(site).scale[0].settings["min_replicas"], 3);
}

}  // namespace
}  // namespace edgewise
