// Why each server is on, in replays of sites that have one reason each.
#include "planner/evaluate/gap.h"

#include <gmock/gmock.h>

#include "planner/replay/replay.h"
#include "planner/replay/score.h"
#include "policy/scale/hpa.h"
#include "policy/scale/static.h"
#include "support/sites.h"

namespace edgewise {
namespace {

using testing::ElementsAre;

class GapOfAReplay : public testing::Test {
 protected:
  GapOfAReplay() {
    site.metrics.interval_s = 30;
    shop().slo = {.latency_s = 5, .within = 0.5, .loss = 0.05};
    policy = policy_with_scalers(site, {static_choice(1)});
    policy.power = {"reactive", {{"headroom_servers", 0}, {"delay_s", 60}, {"thrift", "per-core"}}};
  }

  Tenant& shop() { return site.tenants[0]; }

  // A rate for each hour, of which the first is not scored. Checks that everything adds up.
  void run(const std::vector<std::optional<double>>& rates = {1, 1}) {
    scenario.history = history_of_rates(rates, hour_s);
    scenario.history.other_pods = other_pods;
    scenario.held_out = {.start = hour_s, .end = scenario.history.length_s};
    const Window& window = scenario.held_out;
    const Recording recording =
        replay(site, scenario.history, window, policy, {.keeps_events = true});
    const EnergyBound bound = energy_bound(site, scenario.history, window);
    gap = gap_to_bound(scenario, policy, recording, bound);
    score = score_of(site, recording, window);

    double kwh = bound.kwh();
    for (const auto& [cause, amount] : gap.kwh) {
      EXPECT_TRUE(amount > 0 || !score.slo_met) << static_cast<int>(cause);
      kwh += amount;
    }
    EXPECT_NEAR(kwh, score.energy_kwh, 1e-8);
    hours.clear();
    double all_hours = 0;
    for (const ServerReasons& reasons : gap.servers) {
      for (const auto& [why, time] : reasons) {
        hours[why] += time.length_s / hour_s;
        all_hours += time.length_s / hour_s;
        tenants[why] = time.tenants;
      }
    }
    EXPECT_NEAR(all_hours, score.server_hours, 1e-6);
  }

  static auto an_hour_for(WhyOn why) { return testing::Pair(why, testing::DoubleNear(1, 1e-6)); }

  Scenario scenario{.site = test_site(3)};
  Site& site = scenario.site;
  std::vector<Demand> other_pods;
  Policy policy;
  Score score;
  Gap gap;
  std::map<WhyOn, double> hours;
  std::map<WhyOn, std::vector<std::string>> tenants;
};

TEST_F(GapOfAReplay, TheSitesRulesAreNoPartOfTheGap) {
  site.servers[1].keep_on = true;
  site.servers[2].boot_s.reset();
  site.min_servers = 3;
  run();
  EXPECT_THAT(hours, ElementsAre(an_hour_for(WhyOn::keep_on), an_hour_for(WhyOn::no_boot),
                                 an_hour_for(WhyOn::min_servers)));
  EXPECT_TRUE(gap.servers[1].contains(WhyOn::keep_on));
  EXPECT_FALSE(gap.kwh.contains(GapCause::rules));
}

TEST_F(GapOfAReplay, TheCalendarIsToldFromMinServers) {
  site.calendar = {{.schedule = TimeSpan{2 * hour_s, 3 * hour_s}, .min_servers = 2}};
  policy.power = {all_on};
  run({1, 1, 1, 1});
  EXPECT_NEAR(hours[WhyOn::min_servers], 3, 1e-6);
  EXPECT_NEAR(hours[WhyOn::calendar], 1, 1e-6);
  EXPECT_NEAR(hours[WhyOn::always_on], 5, 1e-6);
}

TEST_F(GapOfAReplay, ServersThatAGapInDemandStartsAreNoHeadroom) {
  run({1, 1, std::nullopt, std::nullopt, 1});
  EXPECT_NEAR(hours[WhyOn::no_data], 2 * 2, 0.3);
  EXPECT_THAT(tenants[WhyOn::no_data], ElementsAre("shop"));
  EXPECT_GT(gap.kwh[GapCause::no_data], 10 * gap.kwh[GapCause::headroom]);
}

TEST_F(GapOfAReplay, ATenantThatIsConfinedKeepsItsServerOn) {
  site.servers[0].keep_on = true;
  site.servers[2].group = "ours";
  shop().server_groups = {"ours"};
  run();
  EXPECT_THAT(hours, ElementsAre(an_hour_for(WhyOn::keep_on), an_hour_for(WhyOn::placement)));
  EXPECT_THAT(gap.servers[2][WhyOn::placement].tenants, ElementsAre("shop"));
}

TEST_F(GapOfAReplay, OtherPodsAreNamedAndTheirCpuIsCounted) {
  site.other_pods = {{.name = "job", .pod = {.cpu_request = 4000}, .cpu_use = 2000}};
  other_pods = history_of_rates({1, 1}, hour_s).demand;
  run();
  EXPECT_THAT(tenants[WhyOn::cpu_reserved], ElementsAre("job"));
  EXPECT_NEAR(gap.kwh[GapCause::pod_cpu], 2 * 25 / 1000.0, 1e-9);
}

TEST_F(GapOfAReplay, ASpreadNamesItsTenant) {
  shop().spread = shop().min_replicas = 2;
  run();
  EXPECT_THAT(hours, ElementsAre(an_hour_for(WhyOn::min_servers), an_hour_for(WhyOn::spread)));
  EXPECT_THAT(tenants[WhyOn::spread], ElementsAre("shop"));
}

TEST_F(GapOfAReplay, PodsAboveTheMinimumAreToldFromTheMinimum) {
  shop().pod.memory = Bytes{3} << 30;
  policy.scale = {static_choice(3)};
  run();
  EXPECT_THAT(hours, ElementsAre(an_hour_for(WhyOn::min_servers), an_hour_for(WhyOn::memory)));
  EXPECT_THAT(tenants[WhyOn::memory], ElementsAre("shop"));
  EXPECT_NEAR(gap.kwh[GapCause::reservations], 0.048, 1e-9);

  shop().min_replicas = 3;
  run();
  EXPECT_NEAR(hours[WhyOn::minimum_replicas], 1, 1e-6);
  EXPECT_FALSE(gap.kwh.contains(GapCause::reservations));
}

TEST_F(GapOfAReplay, CpuThatIsReservedIsToldFromCpuInUse) {
  policy.scale = {static_choice(7)};
  run({1, 1, 50});
  EXPECT_NEAR(hours[WhyOn::cpu_reserved], 1, 0.02);
  EXPECT_NEAR(hours[WhyOn::cpu_in_use], 1, 0.02);
}

TEST_F(GapOfAReplay, HeadroomIsToldFromAPolicyThatSwitchesNothingOff) {
  policy.power.settings["headroom_servers"] = 1;
  run();
  EXPECT_THAT(hours, ElementsAre(an_hour_for(WhyOn::min_servers), an_hour_for(WhyOn::headroom)));
  EXPECT_NEAR(gap.kwh[GapCause::headroom], 0.048, 1e-9);

  policy.power = {all_on};
  run();
  EXPECT_NEAR(gap.kwh[GapCause::always_on], 2 * 0.048, 1e-9);
}

TEST_F(GapOfAReplay, APodThatCannotBeDrainedNamesItsTenant) {
  shop().drain = Drain::forbidden;
  policy.scale = {static_choice(2)};
  run();
  EXPECT_THAT(hours, ElementsAre(an_hour_for(WhyOn::min_servers), an_hour_for(WhyOn::undrainable)));
  EXPECT_THAT(tenants[WhyOn::undrainable], ElementsAre("shop"));
}

TEST_F(GapOfAReplay, AfterAPeakAServerWaitsOutMinOffOrHasNoPowerCyclesLeft) {
  site.servers.resize(2);
  site.min_off_s = 30 * minute_s;
  policy.scale = {{"hpa", hpa_settings(50, 1, std::nullopt)}};
  run({1, 1, 30, 1, 1});
  ASSERT_EQ(score.power_cycles, 1);
  EXPECT_NEAR(hours[WhyOn::min_off], 0.5, 0.02);
  EXPECT_NEAR(gap.kwh[GapCause::switching], (120 * 148 + 60 * 48) / joules_per_kwh, 1e-9);

  site.max_power_cycles_per_day = 0;
  run();
  EXPECT_THAT(hours,
              ElementsAre(an_hour_for(WhyOn::min_servers), an_hour_for(WhyOn::power_cycles)));
}

TEST_F(GapOfAReplay, ALessEfficientKindCostsTheDifference) {
  site.servers[0].group = "old";
  site.servers[0].power = {.idle = 80, .peak = 180, .standby = 2};
  shop().drain = Drain::forbidden;
  run();
  ASSERT_FALSE(gap.servers[0].empty());
  EXPECT_NEAR(gap.kwh[GapCause::server_kind], 0.030, 1e-9);
}

TEST_F(GapOfAReplay, PodsAboveTheMinimumBurnIdleCpu) {
  shop().service.idle_cpu = 100;
  policy.scale = {static_choice(3)};
  run();
  EXPECT_NEAR(gap.kwh[GapCause::pod_cpu], 2 * 0.1 * 25 / 1000, 1e-9);
}

}  // namespace
}  // namespace edgewise
