#include <gmock/gmock.h>

#include "planner/evaluate/confidence.h"
#include "planner/evaluate/diagnosis.h"
#include "planner/replay/budget_spent.h"
#include "planner/replay/score.h"
#include "planner/search/candidate.h"
#include "support/worlds.h"

namespace edgewise {
namespace {

using testing::HasSubstr;

// 1,000 requests a minute for ten days, 12 of them late in each minute of day 5.
Recording one_bad_day() {
  Recording recording(0, 10 * day_s, 1, false);
  for (std::size_t minute = 0; minute < recording.minutes(); ++minute) {
    const double late = minute / 1440 == 5 ? 12 : 0;
    recording.tenants[0][minute] = {
        .requests = {.offered = 1000, .within = 1000 - late, .late = late}, .pod_s = 120};
    recording.site[minute].joules = 6000;
  }
  return recording;
}

TEST(Score, LeavesOutTheWarmUpAndFindsTheWorstDay) {
  const Score score =
      score_of(test_site(1), one_bad_day(), {.start = 4 * day_s, .end = 10 * day_s});
  EXPECT_DOUBLE_EQ(score.energy_kwh, 0.1 * 6 * 24);
  EXPECT_DOUBLE_EQ(score.pod_hours, 2 * 6 * 24);
  EXPECT_DOUBLE_EQ(score.tenants[0].within, 0.998);
  EXPECT_DOUBLE_EQ(score.tenants[0].worst_day_within, 0.988);
  EXPECT_EQ(score.tenants[0].worst_hour_start, 5 * day_s);
  EXPECT_TRUE(score.slo_met);
}

TEST(Spending, IsThatOfTheWorstTwoDays) {
  const SiteTrial trial = judge_trial(test_site(1), one_bad_day(), {.end = 10 * day_s}, 2 * day_s);
  EXPECT_NEAR(trial.tenants[0].spent, 0.6, 1e-4);
}

TEST(Confidence, MatchesStudentsTable) {
  const auto [low, high] = interval_95(std::vector<double>{1, 2, 3});
  EXPECT_NEAR(high, 2 + 4.303 / std::sqrt(3), 1e-3);
  EXPECT_NEAR(low + high, 4, 1e-12);
}

TEST(Diagnosis, TellsAFullSiteFromACappedTenantFromTooFewPods) {
  Site site = test_site(1);
  const auto cause_with = [&](double rate, int replicas) {
    const History history = history_of_rates({rate}, 600);
    return cause_of_miss(site, current_policy(site), 0,
                         run_with_replicas(site, history, {replicas}), all_of_history(history));
  };
  EXPECT_THAT(cause_with(60, 8), HasSubstr("Pending on a full site"));
  EXPECT_THAT(cause_with(60, 2), HasSubstr("whole site was out of CPU"));
  EXPECT_THAT(cause_with(25, 2), HasSubstr("too busy"));
  site.tenants[0].max_replicas = 2;
  EXPECT_THAT(cause_with(25, 2), HasSubstr("replicas.max"));
}

TEST(Diagnosis, AsksForServersWhereThePodsFollowThem) {
  const Site site = test_site(2);
  const History history = history_of_rates({25}, 600);
  Recording recording = run_with_replicas(site, history, {2});
  const auto cause_under = [&](const char* method) {
    return cause_of_miss(site, {.scale = {{method}}}, 0, recording, all_of_history(history));
  };
  EXPECT_THAT(cause_under("per-server"), HasSubstr("replicas.min"));
  for (SiteMinute& minute : recording.site) {
    minute.server_s /= 2;
  }
  EXPECT_THAT(cause_under("per-server"), HasSubstr("too few servers were on"));
  EXPECT_THAT(cause_under("kpa"), HasSubstr("replicas.min"));
}

TEST(Diagnosis, NamesOvercommitWhereThePlanLoweredRequests) {
  const Site site = test_site(2);
  const History history = history_of_rates({25}, 600);
  EXPECT_THAT(cause_of_miss(site, {.scale = {{"hpa"}}, .overcommit = "searched"}, 0,
                            run_with_replicas(site, history, {2}), all_of_history(history)),
              HasSubstr("--overcommit none"));
}

class Recommendation : public testing::Test {
 protected:
  Recommendation() { site.tenants[1].priority = 2; }

  static Candidate with(double kwh, double pod_hours, double first_spent = 0.5,
                        double second_spent = 0.5) {
    return {.fitted = {.tenants = {{first_spent}, {second_spent}},
                       .energy_kwh = kwh,
                       .pod_hours = pod_hours}};
  }
  // The first is the rival.
  std::size_t winner(std::vector<Candidate> given, Objective objective = Objective::energy) {
    candidates = std::move(given);
    return recommend(candidates, 0, site, objective);
  }

  Site site = test_site(1, {test_tenant("first"), test_tenant("second")});
  std::vector<Candidate> candidates;
};

TEST_F(Recommendation, IsTheRivalUnlessOneWithAMarginBeatsItByFivePercent) {
  EXPECT_EQ(winner({with(100, 10), with(96, 10)}), 0);
  EXPECT_THAT(candidates[1].outcome, HasSubstr("5%"));
  EXPECT_EQ(winner({with(100, 10), with(94, 10)}), 1);
  EXPECT_EQ(winner({with(100, 10), with(50, 10, 0.95)}), 0);
  EXPECT_THAT(candidates[1].outcome, HasSubstr("first spends 95%"));
}

TEST_F(Recommendation, IsNotOneWhoseRiskIsWorthMoreThanItSaves) {
  Candidate risky = with(90, 10);
  risky.surcharge = 0.05;
  EXPECT_EQ(winner({with(100, 10), risky}), 1);
  risky.surcharge = 0.2;
  EXPECT_EQ(winner({with(100, 10), risky}), 0);
  EXPECT_THAT(candidates[1].outcome, HasSubstr("risk"));
}

TEST_F(Recommendation, IsNotHiddenByASaferOneThatSavesTooLittle) {
  std::vector<Candidate> given{with(30, 10), with(29, 10), with(27, 10)};
  given[0].surcharge = given[2].surcharge = 0.1;
  EXPECT_EQ(winner(given), 2);
}

TEST_F(Recommendation, BreaksATieOnTheOtherObjective) {
  EXPECT_EQ(winner({with(100, 10), with(80, 9), with(80.5, 7), with(82, 1)}), 2);
  EXPECT_EQ(winner({with(100, 10), with(70, 5.04), with(90, 5)}, Objective::pod_hours), 1);
}

TEST_F(Recommendation, IsNeverAMethodThatIsRuledOut) {
  Candidate rival = with(50, 10);
  rival.allowed = false;
  EXPECT_EQ(winner({rival, with(100, 10)}), 1);
}

TEST_F(Recommendation, HoldsTheHighestPriorityWhenNotAllCanBeHeld) {
  EXPECT_EQ(winner({with(50, 10, 3, 0.5), with(100, 10, 0.5, 9)}), 1);
}

}  // namespace
}  // namespace edgewise
