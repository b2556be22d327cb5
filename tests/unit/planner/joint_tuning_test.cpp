// Design bursts, and what the search changes in a whole policy to be ready for them.
#include "planner/search/joint_tuning.h"

#include <gmock/gmock.h>

#include "planner/replay/replay.h"
#include "planner/replay/score.h"
#include "planner/search/design_bursts.h"
#include "policy/registry.h"
#include "policy/scale/hpa.h"
#include "policy/scale/static.h"
#include "support/sites.h"

namespace edgewise {
namespace {

using testing::ElementsAre;

constexpr std::size_t minutes_a_day = 1440;
constexpr std::size_t noon = minutes_a_day / 2;

// A request a second, and each day at noon so many for a minute.
std::vector<std::optional<double>> rates_with_spikes(const std::vector<double>& spikes) {
  std::vector<std::optional<double>> rates(spikes.size() * minutes_a_day, 1.0);
  for (std::size_t day = 0; day < spikes.size(); ++day) {
    rates[day * minutes_a_day + noon] = spikes[day];
  }
  return rates;
}

std::vector<long> raised_spikes(const std::vector<double>& spikes, int max_replicas = 100) {
  Site site = test_site(1);
  site.tenants[0].max_replicas = max_replicas;
  const Demand demand =
      with_design_bursts(site, history_of_rates(rates_with_spikes(spikes), minute_s)).demand[0];
  std::vector<long> raised;
  for (std::size_t minute = 0; minute < demand.intervals(); ++minute) {
    if (std::abs(demand.rate(minute) - 1) > 1e-9) {
      raised.push_back(std::lround(demand.rate(minute)));
    }
  }
  return raised;
}

TEST(DesignBursts, RiseTwiceAsFarAsTheMedianDays) {
  EXPECT_THAT(raised_spikes({16, 21, 26}), ElementsAre(41, 41, 41));
}

TEST(DesignBursts, LeaveALargerOneThatThePastHad) {
  EXPECT_THAT(raised_spikes({16, 21, 90}), ElementsAre(41, 41, 90));
}

TEST(DesignBursts, LeaveATimerAsItIs) {
  EXPECT_THAT(raised_spikes({21, 21, 21}), ElementsAre(21, 21, 21));
}

TEST(DesignBursts, StayWithinWhatTheMostPodsCanServe) {
  EXPECT_THAT(raised_spikes({16, 21, 36}, 4), ElementsAre(28, 28, 36));
}

TEST(DesignBursts, TakeTheEndOfAGapForNoBurst) {
  std::vector<std::optional<double>> rates = rates_with_spikes({16, 21, 26});
  std::fill(rates.begin() + 200, rates.begin() + 300, std::nullopt);
  rates[300] = 30;
  const Demand demand =
      with_design_bursts(test_site(1), history_of_rates(rates, minute_s)).demand[0];
  EXPECT_FALSE(demand.is_known(250));
  EXPECT_NEAR(demand.rate(300), 30, 1e-9);
  EXPECT_NEAR(demand.rate(noon), 41, 1e-9);
}

TEST(DesignBursts, DoNotFillAGap) {
  std::vector<std::optional<double>> rates = rates_with_spikes({16, 21, 26});
  std::fill_n(rates.begin() + noon + 1, 100, std::nullopt);
  const Demand demand =
      with_design_bursts(test_site(1), history_of_rates(rates, minute_s)).demand[0];
  EXPECT_NEAR(demand.rate(noon + 50), 16, 1e-9);
}

// A pod answers ten requests a second, so four meet the spikes of the past.
class JointTuningOfSpikes : public testing::Test {
 protected:
  JointTuningOfSpikes() {
    site.metrics.interval_s = minute_s;
    site.tenants[0].pod.cpu_request = 200;
    for (Server& server : site.servers) {
      server.capacity.cpu = 16'000;
    }
  }

  Policy tuned(const Policy& policy, bool may_change_requests = true) const {
    const Trials trials(site, past, steady_loads_of(site, 1), 1);
    const SiteTrials own(
        trials, policy,
        std::make_shared<const std::vector<std::vector<int>>>(trials.replicas_under(policy)));
    return tuned_jointly(policy, Assessor(trials, false), {own, policy, may_change_requests},
                         [](const Policy& same) { return same; })
        .policy;
  }

  bool holds_in_a_spike_of(double rate, const Policy& policy) const {
    const History future = history_of_rates(rates_with_spikes({rate}), minute_s);
    const Window window = all_of_history(future);
    return score_of(site, replay(site, future, window, policy, {}), window).slo_met;
  }

  Policy four_pods_with_servers_kept_on(int servers) const {
    Policy policy = policy_with_scalers(site, {static_choice(4)});
    policy.power = {"reactive",
                    {{"headroom_servers", 0},
                     {"thrift", "per-core"},
                     {"delay_s", 900},
                     {"fewest_servers", servers}}};
    return policy;
  }

  Site site = test_site(3);
  History past = history_of_rates(rates_with_spikes({25, 30, 33}), minute_s);
};

TEST_F(JointTuningOfSpikes, KeepsPodsReadyForALargerOneWhereTheyCostNothing) {
  const Policy fitted = policy_with_scalers(site, {static_choice(4)});
  ASSERT_TRUE(holds_in_a_spike_of(33, fitted));
  ASSERT_FALSE(holds_in_a_spike_of(55, fitted));
  const Policy policy = tuned(fitted);
  EXPECT_TRUE(holds_in_a_spike_of(55, policy));
  EXPECT_EQ(policy.overcommit, as_requested);
  EXPECT_EQ(policy.cpu_requests, fitted.cpu_requests);
}

TEST_F(JointTuningOfSpikes, AddsNoPodsThatWouldLeaveNoRoomForARollout) {
  site.servers.resize(1);
  site.tenants[0].pod.memory = site.servers[0].capacity.memory / 8;
  const Policy policy = tuned(policy_with_scalers(site, {static_choice(4)}));
  EXPECT_LT(policy.scale[0].settings["replicas"], 8);
}

TEST_F(JointTuningOfSpikes, HelpsATenantBesideOneThatIsBeyondHelp) {
  site.tenants.push_back(test_tenant("fixed"));
  site.tenants[1].min_replicas = site.tenants[1].max_replicas = 1;
  site.tenants[1].slo.within = 0.9999;
  past.demand.push_back(past.demand[0]);
  const Policy policy = tuned(policy_with_scalers(site, {static_choice(4), static_choice(1)}));
  EXPECT_GT(policy.scale[0].settings["replicas"], 5);
  EXPECT_EQ(policy.scale[1], static_choice(1));
}

TEST_F(JointTuningOfSpikes, DoesNotMakeAnHpaChaseEveryRipple) {
  std::vector<std::optional<double>> rates = rates_with_spikes({25, 30, 33});
  for (std::size_t minute = 3; minute < rates.size(); minute += 7) {
    rates[minute] = std::max(rates[minute].value_or(0), 6.0);
  }
  past = history_of_rates(rates, minute_s);
  HpaBehavior hasty;
  hasty.down.window_s = 0;
  const Policy policy =
      tuned(policy_with_scalers(site, {{"tuned-hpa", hpa_settings(100, 4, hasty)}}));
  const Trials trials(site, past, steady_loads_of(site, 1), 1);
  EXPECT_LE(trials.run(policy, Fidelity::fast).tenants[0].starts_an_hour, 1.5);
  EXPECT_TRUE(holds_in_a_spike_of(55, policy));
}

TEST_F(JointTuningOfSpikes, GivesUpServersThatNoBurstNeeds) {
  const Policy policy = tuned(four_pods_with_servers_kept_on(3));
  EXPECT_FALSE(policy.power.settings.contains("fewest_servers"));
  EXPECT_TRUE(holds_in_a_spike_of(55, policy));
}

// A third less of that headroom would keep just as many on.
TEST_F(JointTuningOfSpikes, GivesUpHeadroomThatNoSmallStepWouldFree) {
  Policy policy = four_pods_with_servers_kept_on(1);
  policy.scale = {static_choice(8)};
  policy.power.settings["headroom_servers"] = 1.375;
  EXPECT_EQ(tuned(policy).power.settings["headroom_servers"], 0.125);
}

// Each has four pods on four cores. The steady one can afford a slow minute a day.
class JointTuningOfNeighbours : public JointTuningOfSpikes {
 protected:
  JointTuningOfNeighbours() {
    site = test_site(1, {test_tenant("spiky"), test_tenant("steady")});
    site.metrics.interval_s = minute_s;
    site.tenants[0].pod.cpu_request = 250;
    site.tenants[1].pod.cpu_request = 500;
    site.tenants[0].max_replicas = 5;
    site.tenants[0].slo.within = 0.998;
    site.tenants[1].slo = {.latency_s = 2, .within = 0.98, .loss = 0.02};
    past = history_of_rates(rates_with_spikes({12, 14, 16}), minute_s);
    past.demand.push_back(history_of_rates({22, 22, 22}, day_s).demand[0]);
    fitted = policy_with_scalers(site, {static_choice(4), static_choice(4)});
  }

  Policy fitted;
};

TEST_F(JointTuningOfNeighbours, MovesCpuWeightToTheOneThatCannotWait) {
  const Policy policy = tuned(fitted);
  EXPECT_EQ(policy.overcommit, searched_requests);
  EXPECT_EQ(policy.cpu_requests[0], 250);
  // Each of its pods uses 550m, and asks for no less than half of that.
  EXPECT_EQ(policy.cpu_requests[1], 300);
}

TEST_F(JointTuningOfNeighbours, ChangesNoRequestWhereTheFlagsRuleThatOut) {
  EXPECT_EQ(tuned(fitted, false).cpu_requests, fitted.cpu_requests);
}

// Four cores, of which a rollout's extra pod must have room too.
TEST(PerServerRoom, LowersRequestsThatAreOnlyWeightsBeforeItGivesUpPods) {
  const Site site = test_site(2, {test_tenant("shop"), test_tenant("mail")});
  const Trials trials(site, history_of_rates({1, 1}, hour_s, 2), {}, 1);
  const Choice ten_pods{"per-server", {{"pods_per_core", 2.5}}};
  Policy policy{.scale = {ten_pods, ten_pods}, .cpu_requests = {300, 200}};
  const SiteTrials past(trials, policy, nullptr);
  const auto reserved = [](const Policy& fitting) {
    const auto of = [&](std::size_t tenant) {
      return 4 * fitting.scale[tenant].settings["pods_per_core"].get<double>() *
             static_cast<double>(fitting.cpu_requests[tenant]);
    };
    return of(0) + of(1) + static_cast<double>(fitting.cpu_requests[0]);
  };

  const Policy fewer = site_fitting_of(policy).within_room(past, policy);
  EXPECT_EQ(fewer.cpu_requests, policy.cpu_requests);
  EXPECT_THAT(reserved(fewer), testing::AllOf(testing::Gt(3800), testing::Le(4000)));

  policy.overcommit = searched_requests;
  const Policy lighter = site_fitting_of(policy).within_room(past, policy);
  EXPECT_EQ(lighter.scale, policy.scale);
  EXPECT_THAT(reserved(lighter), testing::AllOf(testing::Gt(3700), testing::Le(4000)));
}

}  // namespace
}  // namespace edgewise
