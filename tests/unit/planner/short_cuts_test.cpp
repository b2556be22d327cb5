// Replays that stop early, start late, or follow each request only for a while, against whole exact
// ones.
#include <gmock/gmock.h>

#include "planner/evaluate/growth.h"
#include "planner/replay/budget_spent.h"
#include "planner/replay/checkpointed_replay.h"
#include "planner/replay/hardest_hours.h"
#include "planner/replay/score.h"
#include "planner/replay/trials.h"
#include "policy/scale/static.h"
#include "support/sites.h"

namespace edgewise {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

// Five days, in which one pod is overloaded in hours 30 and 31, and two pods are not.
class ShortCuts : public testing::Test {
 protected:
  static History make_history() {
    std::vector<std::optional<double>> rates(120, 0.5);
    rates[30] = rates[31] = 11;
    return history_of_rates(rates, hour_s);
  }
  static Site make_site() {
    Site site = test_site(1);
    site.metrics.interval_s = minute_s;
    return site;
  }

  Site site = make_site();
  History history = make_history();
  Window window = fitted_window(history);
  std::vector<SteadyLoad> steady = steady_loads_of(site, 1);
  WorldOptions fast{.fluid = steady};
  Policy one_pod = policy_with_scalers(site, {static_choice(1)});
};

TEST_F(ShortCuts, AReplayStopsOnceItHasLost) {
  const Referee referee = spending_referee(site, window, {1});
  std::size_t last_minute = 0;
  EXPECT_FALSE(replay_unless_lost(site, history, window, one_pod, fast,
                                  [&](const Recording& so_far, std::size_t minute) {
                                    last_minute = minute;
                                    return referee(so_far, minute);
                                  }));
  EXPECT_EQ(last_minute, 31 * 60);
}

TEST_F(ShortCuts, ALimitIsJudgedAsTheWholeTrialWouldBe) {
  const double spent = Trials(site, history, steady, 1).run(one_pod, Fidelity::fast).most_spent();
  const Trials trials(site, history, steady, 1);
  EXPECT_FALSE(trials.run_within(one_pod, {0.999 * spent}));
  const std::optional<SiteTrial> within = trials.run_within(one_pod, {1.001 * spent});
  EXPECT_EQ(within.value_or(SiteTrial()).most_spent(), spent);
  EXPECT_FALSE(trials.run_within(one_pod, {0.998 * spent}));
}

TEST_F(ShortCuts, TheHardestHoursTellWhatAWholeExactReplayDoes) {
  fast.exact = hardest_hours(site, replay(site, history, window, one_pod, fast), window, 70'000);
  ASSERT_THAT(fast.exact, ElementsAre(FieldsAre(30 * hour_s, 32 * hour_s)));

  const Score partly = score_of(site, replay(site, history, window, one_pod, fast), window);
  const Score whole = score_of(site, replay(site, history, window, one_pod, {}), window);
  const RequestCounts& counts = partly.tenants[0].requests;
  EXPECT_NEAR(counts.within + counts.late + counts.lost, counts.offered, 1e-3);
  EXPECT_NEAR(counts.lost, whole.tenants[0].requests.lost, 20);
  EXPECT_NEAR(counts.late, whole.tenants[0].requests.late, 100);
  EXPECT_NEAR(partly.energy_kwh / whole.energy_kwh, 1, 1e-3);
}

// The pods have queues and the servers are switched, so a checkpoint has much to keep.
class Checkpoints : public testing::Test {
 protected:
  Checkpoints() {
    site.tenants[1].service.balancer = Balancer::connections;
    site.tenants[1].service.concurrency = 5;
    site.tenants[1].service.io_wait_s = 0.3;
    site.tenants[1].pod.cpu_limit = 1500;
    policy.power = {"reactive",
                    {{"headroom_servers", 0.25}, {"delay_s", 300}, {"thrift", "per-core"}}};
  }

  static std::vector<std::vector<double>> minutes_of(const Recording& recording, std::size_t first,
                                                     std::size_t end) {
    std::vector<std::vector<double>> minutes;
    for (std::size_t minute = first; minute < end; ++minute) {
      minutes.push_back({recording.site[minute].joules});
      for (const std::vector<TenantMinute>& tenant : recording.tenants) {
        const auto& [offered, within, late, lost, latency_sum_s] = tenant[minute].requests;
        minutes.back().insert(minutes.back().end(), {offered, within, late, lost, latency_sum_s,
                                                     static_cast<double>(tenant[minute].replicas)});
      }
    }
    return minutes;
  }

  Site site = test_site(4, {test_tenant("shop"), test_tenant("mail")});
  History history = history_of_rates({3, 25, 30, 4, 2, 18, 3, 3}, 900, 2);
  Window window = all_of_history(history);
  Policy policy = current_policy(site);
};

TEST_F(Checkpoints, ChangeNothingInTheRunThatKeepsThem) {
  const Recording plain = replay(site, history, window, policy, {});
  EXPECT_EQ(minutes_of(CheckpointedReplay(site, history, window, policy, {}).run(), 0, 120),
            minutes_of(plain, 0, 120));
}

TEST_F(Checkpoints, GiveEachTrialWhatAWholeReplayOfItWould) {
  CheckpointedReplay checkpointed(site, history, window, policy, {});
  const Recording spared = checkpointed.run();
  for (const auto& [server, minute] : {std::pair(0U, 78U), {1, 78}, {0, 17}, {1, 0}, {0, 79}}) {
    const ServerFailure failure{server, minute * minute_s};
    const Recording trial = checkpointed.with_failure(failure, failure.time + 20 * minute_s);
    const Recording whole = replay(site, history, window, policy, {.failure = failure});
    ASSERT_EQ(trial.minutes(), minute + 20);
    // The trial's last requests have none behind them.
    EXPECT_EQ(minutes_of(trial, minute, minute + 19), minutes_of(whole, minute, minute + 19));
    EXPECT_NE(minutes_of(trial, minute, minute + 19), minutes_of(spared, minute, minute + 19));
    const RequestCounts& last = trial.tenants[1].back().requests;
    EXPECT_EQ(last.within + last.late + last.lost, whole.tenants[1][minute + 19].requests.offered);
  }
}

// A pod answers a hundred requests a second, and in two hours 72 arrive.
TEST(Growth, IsSurvivedUntilTheBusiestHoursOverloadThePod) {
  Scenario scenario{.site = test_site(1, {test_tenant("shop"), test_tenant("mail")})};
  scenario.site.metrics.interval_s = minute_s;
  for (Tenant& tenant : scenario.site.tenants) {
    tenant.service.cpu_per_request_s = 0.01;
  }
  std::vector<std::optional<double>> rates(30, 25.0);
  rates[10] = rates[20] = 72;
  scenario.history = history_of_rates(rates, hour_s);
  scenario.history.demand.insert(scenario.history.demand.begin(),
                                 scenario.history.demand[0].times(0.01));
  scenario.held_out = held_out_window(scenario.history, hour_s);
  const Policy policy = policy_with_scalers(scenario.site, {static_choice(1), static_choice(1)});
  const Growth growth = growth_survived(scenario, policy, steady_loads_of(scenario.site, 1), 1);
  EXPECT_EQ(growth.survived, 0.25);
  EXPECT_EQ(growth.missed_at, 0.5);
  EXPECT_THAT(growth.first_to_miss, ElementsAre(1));
}

}  // namespace
}  // namespace edgewise
