#include "planner/evaluate/renewal.h"

#include <gmock/gmock.h>

#include "policy/scale/hpa.h"
#include "policy/scale/static.h"
#include "support/sites.h"

namespace edgewise {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Score score_with(double kwh, bool holds) {
  return {.slo_met = holds, .energy_kwh = kwh, .tenants = {{.slo_met = holds}}};
}

RenewalVerdict verdict_on(const RenewalCase& facts) {
  return judge_renewal(test_site(2), facts);
}

Scenario steady_scenario(Site site, double rate) {
  const History history = history_of_rates({rate, rate, rate}, hour_s, site.tenants.size());
  return {.site = std::move(site),
          .history = history,
          .held_out = held_out_window(history, 2 * hour_s)};
}

TEST(Renewal, APlanThatHoldsTakesOverIfItIsBetterOrTheRunningOneMisses) {
  EXPECT_TRUE(verdict_on({score_with(9, true), score_with(10, true)}).takes_over);
  EXPECT_TRUE(verdict_on({score_with(11, true), score_with(10, false)}).takes_over);
  EXPECT_TRUE(verdict_on({score_with(11, true), std::nullopt}).takes_over);
}

TEST(Renewal, APlanThatIsNoBetterWaitsAndAlarmsNobody) {
  RenewalCase facts{score_with(10, true), score_with(10, true)};
  EXPECT_FALSE(verdict_on(facts).takes_over);
  EXPECT_FALSE(verdict_on(facts).needs_attention);
  facts.is_for_another_site = true;
  EXPECT_FALSE(verdict_on(facts).takes_over);
  EXPECT_TRUE(verdict_on(facts).needs_attention);
}

TEST(Renewal, APlanThatMissesNeverTakesOver) {
  for (const bool running_holds : {false, true}) {
    const RenewalVerdict verdict =
        verdict_on({score_with(1, false), score_with(10, running_holds)});
    EXPECT_FALSE(verdict.takes_over);
    EXPECT_TRUE(verdict.needs_attention);
    EXPECT_THAT(verdict.why, HasSubstr("misses the SLO of shop"));
  }
}

TEST(Renewal, AChangeToAPodOrUsedDaysMakeABetterPlanWait) {
  RenewalCase facts{score_with(9, true), score_with(10, false)};
  facts.obstacles = {"it changes a pod"};
  EXPECT_FALSE(verdict_on(facts).takes_over);
  EXPECT_THAT(verdict_on(facts).why, HasSubstr("it changes a pod"));
  facts.obstacles.clear();
  facts.has_unused_days = false;
  EXPECT_FALSE(verdict_on(facts).takes_over);
}

TEST(Renewal, APlanOfAFewDaysDoesNotReplaceOneOfMoreThatHolds) {
  const auto takes_over = [](Seconds fitted_s, Seconds running_fitted_s, bool running_holds) {
    return verdict_on({.renewed = score_with(9, true),
                       .running = score_with(10, running_holds),
                       .fitted_s = fitted_s,
                       .running_fitted_s = running_fitted_s})
        .takes_over;
  };
  EXPECT_FALSE(takes_over(2 * day_s, 10 * day_s, true));
  EXPECT_FALSE(takes_over(2 * day_s, 3 * day_s, true));
  EXPECT_TRUE(takes_over(2 * day_s, 10 * day_s, false));
  EXPECT_TRUE(takes_over(7 * day_s, 10 * day_s, true));
  EXPECT_TRUE(takes_over(2 * day_s, 2 * day_s + minute_s, true));
}

TEST(Renewal, ItIsTheObjectiveThatMustBeBeaten) {
  RenewalCase facts{score_with(9, true), score_with(10, true), Objective::pod_hours};
  facts.renewed.pod_hours = 5;
  facts.running->pod_hours = 4;
  EXPECT_FALSE(verdict_on(facts).takes_over);
}

TEST(Renewal, DaysThatHaveBeenUsedAreLeftOutOfTheHeldOutWindow) {
  Scenario scenario{.history = {.start = 1000, .length_s = 14 * day_s}};
  scenario.held_out = held_out_window(scenario.history, 10 * day_s);
  EXPECT_EQ(unused_held_out(scenario, 1000 + 3 * day_s)->start, 10 * day_s);
  EXPECT_EQ(unused_held_out(scenario, 1000 + 11 * day_s)->start, 11 * day_s);
  EXPECT_FALSE(unused_held_out(scenario, 1000 + 13 * day_s));
}

TEST(RunningPlan, OnItsOwnSiteItIsReplayedAsAnyPolicyIs) {
  const Scenario scenario = steady_scenario(test_site(3), 8);
  const RunningPlan running{scenario.site, current_policy(scenario.site)};
  const Score plain = replay_held_out(scenario, running.policy, {7}).score();
  const Score as_running = replay_as_running(scenario, running, {1000}, 7).result.score();
  EXPECT_EQ(as_running.energy_kwh, plain.energy_kwh);
  EXPECT_EQ(as_running.tenants[0].within, plain.tenants[0].within);
}

TEST(RunningPlan, ATenantThatItLacksRunsUnderItsOwnSettings) {
  const Site then = test_site(3);
  const RunningPlan running{then, policy_with_scalers(then, {static_choice(2)})};
  Tenant added = test_tenant("mail");
  added.current = CurrentReplicas{3};
  const Scenario today = steady_scenario(test_site(3, {added, test_tenant()}), 1);
  const Score score = replay_as_running(today, running, {1000, 1000}, 1).result.score();
  EXPECT_NEAR(score.tenants[0].pod_hours, 3, 0.01);
  EXPECT_NEAR(score.tenants[1].pod_hours, 2, 0.01);
  EXPECT_TRUE(is_for_another_site(running, today.site));
  EXPECT_FALSE(is_for_another_site(running, then));
}

TEST(RunningPlan, ItNeverSwitchesOffAServerThatItDoesNotKnow) {
  const Site then = test_site(2);
  RunningPlan running{then, policy_with_scalers(then, {static_choice(1)})};
  running.policy.power = {"reactive",
                          {{"headroom_servers", 0}, {"delay_s", 60}, {"thrift", "per-core"}}};
  const Scenario today = steady_scenario(test_site(5), 1);
  EXPECT_NEAR(replay_as_running(today, running, {1000}, 1).result.score().server_hours, 3, 0.01);
}

TEST(RunningPlan, WhereItWasNeverAppliedItsTargetMeansTheSameForTheLargerPods) {
  const Site site = test_site(3);
  RunningPlan running{site, policy_with_scalers(site, {{"hpa", hpa_settings(100, 1, {})}})};
  running.policy.cpu_requests = {500};
  EXPECT_THAT(requests_under(running, site), ElementsAre(500));
  const Policy replayed =
      replay_as_running(steady_scenario(site, 1), running, {1000}, 1).result.policy;
  EXPECT_THAT(replayed.cpu_requests, ElementsAre(1000));
  EXPECT_EQ(replayed.scale[0].settings["target_percent"], 50);
}

}  // namespace
}  // namespace edgewise
