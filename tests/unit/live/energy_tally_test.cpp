#include "live/observe/energy_tally.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "support/sites.h"

namespace edgewise {
namespace {

using testing::HasSubstr;

// Two servers of 50 W idle, 25 W a busy core and 2 W off. The first has two busy cores, and the
// second is off.
class EnergyTallies : public testing::Test {
 protected:
  EnergyTallies() {
    nodes[1].is_ready = false;
    nodes[1].mark = {.stage = PowerMark::Stage::off, .since = -hour_s};
  }

  void run_for(Seconds length_s) {
    if (!tally) {
      tally.emplace(plan, stored).count(readings, now);
    }
    for (const Seconds end = now + length_s; now < end;) {
      now += plan.site.metrics.interval_s;
      tally->count(readings, now);
    }
  }

  const EnergyStatus& status() const { return tally.value().status(); }
  MeterStatus meter() const { return status().meter.value(); }
  std::string drift_of(std::size_t server) const { return tally.value().drift_of(server); }

  StandalonePlan plan{.site = test_site(2), .expected_saving = 40, .expected_watts = 120};
  std::vector<NodeObservation> nodes{{.name = "edge-1"}, {.name = "edge-2"}};
  std::vector<EnergyTally::Reading> readings{{nodes.data(), 2}, {&nodes[1], 0}};
  Json stored;
  Seconds now = 0;
  std::optional<EnergyTally> tally;
};

TEST_F(EnergyTallies, ASavingIsPricedByTheHourInWhichItIsMade) {
  plan.site.price_per_kwh = Tariff{0.1, {{TimeSpan{hour_s, 3 * hour_s}, 0.5}}};
  plan.site.co2_g_per_kwh = Tariff{400};
  run_for(2 * hour_s);
  EXPECT_NEAR(status().saved.joules, 48 * 2 * hour_s, 1e-6);
  EXPECT_NEAR(status().saved.money, 0.048 * (0.1 + 0.5), 1e-4);
  EXPECT_NEAR(status().saved.co2_kg, 0.096 * 0.4, 1e-9);
  EXPECT_EQ(status().planned_saved_joules, 40 * 2 * hour_s);
  EXPECT_FALSE(status().meter);
}

TEST_F(EnergyTallies, ABootIsALossAndADrainedServerSavesNothing) {
  nodes[1].mark.stage = PowerMark::Stage::drained;
  run_for(hour_s);
  EXPECT_EQ(status().saved.joules, 0);
  nodes[1].mark.stage = PowerMark::Stage::booting;
  run_for(minute_s);
  EXPECT_EQ(status().saved.joules, -100 * minute_s);
}

TEST_F(EnergyTallies, APausedServerThatSomeoneHasStartedSavesNothing) {
  nodes[1].is_ready = true;
  run_for(hour_s);
  EXPECT_EQ(status().saved.joules, 0);
}

TEST_F(EnergyTallies, MeteredEnergyStandsBesideTheModelsAndThePlans) {
  readings[0].metered = 110;
  run_for(hour_s);
  EXPECT_EQ(meter().metered_joules, 112 * hour_s);
  EXPECT_EQ(meter().modelled_joules, 102 * hour_s);
  EXPECT_EQ(meter().planned_joules, 120 * hour_s);
  EXPECT_EQ(drift_of(0), "");
}

TEST_F(EnergyTallies, TimeWithNoReadingOrNoLoadIsNotMetered) {
  readings[0].metered = 100;
  run_for(hour_s);
  readings[0].metered.reset();
  run_for(hour_s);
  readings[0] = {nodes.data(), std::nullopt, 100};
  run_for(hour_s);
  EXPECT_EQ(meter().seconds, hour_s);
  EXPECT_FALSE(meter().now);
}

TEST_F(EnergyTallies, OnlyALastingDifferenceIsDrift) {
  readings[0].metered = 100;
  run_for(hour_s);
  readings[0].metered = 140;
  run_for(5 * minute_s);
  EXPECT_EQ(drift_of(0), "");
  run_for(6 * hour_s);
  EXPECT_THAT(drift_of(0), HasSubstr("shows 140 W, where the model has 100 W"));
  readings[0].metered = 100;
  run_for(2 * hour_s);
  EXPECT_EQ(drift_of(0), "");
}

TEST_F(EnergyTallies, AServerThatIsOffAndStillDrawsPowerIsDrift) {
  readings[1].metered = 8;
  run_for(hour_s);
  EXPECT_EQ(drift_of(1), "");
  readings[1].metered = 50;
  run_for(hour_s);
  EXPECT_THAT(drift_of(1), HasSubstr("where the model has 2 W"));
}

TEST_F(EnergyTallies, GoOnFromTheirState) {
  plan.site.price_per_kwh = Tariff{0.25};
  readings[0].metered = 110;
  run_for(hour_s);
  stored = tally.value().state();
  tally.reset();
  run_for(hour_s);
  EXPECT_NEAR(status().saved.money, 0.096 * 0.25, 1e-9);
  EXPECT_EQ(meter().metered_joules, 112 * 2 * hour_s);
}

TEST_F(EnergyTallies, PriceWhatTheFirstReleaseHadSaved) {
  plan.site.price_per_kwh = Tariff{0.25};
  stored = {{"seconds_run", 100}, {"saved_joules", 2 * joules_per_kwh}};
  run_for(0);
  EXPECT_EQ(status().saved.joules, 2 * joules_per_kwh);
  EXPECT_EQ(status().saved.money, 0.5);
  EXPECT_EQ(status().planned_saved_joules, 4000);
}

}  // namespace
}  // namespace edgewise
