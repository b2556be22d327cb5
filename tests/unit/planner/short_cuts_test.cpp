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

// A checkpoint has much to keep here: queues, connections, other pods, a gap and switched servers.
// The window ends within a minute.
class Checkpoints : public testing::TestWithParam<bool> {
 protected:
  Checkpoints() {
    site.tenants[1].service.balancer = Balancer::connections;
    site.tenants[1].service.concurrency = 5;
    site.tenants[1].service.io_wait_s = 0.3;
    site.tenants[1].pod.cpu_limit = 1500;
    site.tenants[2].service.balancer = Balancer::least_requests;
    site.other_pods = {{.name = "batch", .pod = {.cpu_request = 500}}};
    history.demand.push_back(history_of_rates({2, 2, std::nullopt, 2, 2, 9, 2, 2}, 900).demand[0]);
    history.other_pods = history_of_rates({0, 2, 2, 0, 1, 3, 0, 1}, 900).demand;
    policy.power = {"reactive",
                    {{"headroom_servers", 0.25}, {"delay_s", 300}, {"thrift", "per-core"}}};
    if (GetParam()) {
      steady = steady_loads_of(site, 1);
      options.fluid = steady;
    }
  }

  // Of each minute from `first` on, and of the pods that were still there then.
  static std::vector<std::vector<double>> figures_of(const Recording& recording,
                                                     std::size_t first) {
    std::vector<std::vector<double>> rows;
    for (std::size_t minute = first; minute < recording.minutes(); ++minute) {
      rows.push_back({recording.site[minute].joules});
      for (const std::vector<TenantMinute>& tenant : recording.tenants) {
        const auto& [offered, within, late, lost, latency_sum_s] = tenant[minute].requests;
        rows.push_back({offered, within, late, lost, latency_sum_s,
                        static_cast<double>(tenant[minute].replicas)});
      }
    }
    for (const PodLife& pod : recording.pods) {
      if (pod.gone >= recording.start_of(first)) {
        rows.push_back({static_cast<double>(pod.server), pod.placed, pod.ready, pod.stopped});
      }
    }
    return rows;
  }

  Site site = test_site(5, {test_tenant("shop"), test_tenant("mail"), test_tenant("chat")});
  History history = history_of_rates({3, 25, 30, 4, 2, 18, 3, 3}, 900, 2);
  Window window{.end = history.length_s - 20};
  Policy policy = current_policy(site);
  std::vector<SteadyLoad> steady;
  WorldOptions options{.keeps_events = true};
};

TEST_P(Checkpoints, ChangeNothingInTheRunThatKeepsThem) {
  EXPECT_EQ(figures_of(CheckpointedReplay(site, history, window, policy, options).recording(), 0),
            figures_of(replay(site, history, window, policy, options), 0));
}

TEST_P(Checkpoints, GiveEachTrialWhatAWholeReplayOfItWould) {
  CheckpointedReplay checkpointed(site, history, window, policy, options);
  for (const auto& [server, minute] : {std::pair(0U, 78U), {1, 78}, {0, 37}, {1, 0}, {0, 105}}) {
    options.failure = {server, minute * minute_s};
    const Seconds end = std::min(window.end, options.failure.time + 20 * minute_s);
    const auto trial = figures_of(checkpointed.with_failure(options.failure, end), minute);
    EXPECT_EQ(trial, figures_of(replay(site, history, window, policy, options).until(end), minute));
    EXPECT_NE(trial, figures_of(checkpointed.recording().until(end), minute));
  }
}

INSTANTIATE_TEST_SUITE_P(ExactAndFast, Checkpoints, testing::Bool());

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
