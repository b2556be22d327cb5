// How a server earns the trust to be left off, and the mode that leaves its power on.

#include "support/faults/fault_sites.h"

namespace edgewise {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

class UntestedServers : public FaultSite {
 protected:
  using Result = WakeTest::Result;

  UntestedServers() { scenario.has_tested_servers = false; }

  const WakeTest& wake_of(std::size_t node) const { return cluster().nodes[node].mark.wake; }

  static constexpr std::size_t first_tested = 4;
};

TEST_F(UntestedServers, EachWakesOnceBeforeItIsLeftOff) {
  run_until(2 * hour_s);
  EXPECT_EQ(servers_on(), 1);
  EXPECT_EQ(times("WakeTestPassed"), 4);
  EXPECT_EQ(times("Starting"), 4);
  EXPECT_EQ(times("Stopping"), 8);
  EXPECT_EQ(wake_of(last_server).result, Result::untested);
  EXPECT_EQ(wake_of(first_tested).result, Result::passed);
  EXPECT_NEAR(wake_of(first_tested).boot_s.value_or(0), 120, FaultCluster::tick_s);
  EXPECT_THAT(run->problems(), testing::IsEmpty());
}

TEST_F(UntestedServers, NoOtherIsTestedUntilOneThatFailedIsBack) {
  scenario.faults = {{Kind::boot_hangs, first_tested, 0, 3 * hour_s}};
  run_until(3 * hour_s - minute_s);
  EXPECT_EQ(times("Stopping"), 1);
  EXPECT_EQ(wake_of(first_tested).result, Result::failed);
  EXPECT_THAT(run->problems(), Contains("WakeTestFailed"));
  EXPECT_THAT(run->reasons()[1], HasSubstr("failed its wake test is not back"));

  run_until(12 * hour_s);
  EXPECT_EQ(times("edge-5 Stopping"), 1);
  EXPECT_EQ(run->reasons()[first_tested], "it failed its wake test");
  EXPECT_THAT(run->problems(), Contains("WakeTestFailed"));
  EXPECT_EQ(servers_on(), 1);
}

TEST_F(UntestedServers, OneThatFailedIsTestedAgainWhenTheOperatorSaysSo) {
  scenario.site.min_servers = 4;
  scenario.faults = {{Kind::boot_hangs, first_tested, 0, settled}};
  for (std::size_t server = 0; server < first_tested; ++server) {
    scenario.site.servers[server].keep_on = true;
  }
  run_until(day_s);
  EXPECT_EQ(servers_on(), 5);
  run->forget_failed_wake_tests();
  run_until(day_s + hour_s);
  EXPECT_EQ(servers_on(), 4);
  EXPECT_EQ(wake_of(first_tested).result, Result::passed);
  EXPECT_THAT(run->problems(), Not(Contains("WakeTestFailed")));
}

TEST_F(UntestedServers, AStopThatDoesNothingIsNotSentAgain) {
  scenario.faults = {{Kind::hook_lies, first_tested, 0}};
  run_until(3 * hour_s);
  EXPECT_EQ(times("edge-5 DidNotStop"), 1);
  EXPECT_EQ(times("edge-5 Stopping"), 1);
  EXPECT_EQ(wake_of(first_tested).result, Result::failed);
  EXPECT_EQ(times("WakeTestPassed"), 4);
}

using TestedServers = FaultSite;

TEST_F(TestedServers, OneThatLaterFailsToStartMustBeTestedAgain) {
  scenario.faults = {{Kind::boot_hangs, 1, settled}};
  rate_from(settled, 30);
  run_until(2 * settled);
  EXPECT_EQ(cluster().nodes[1].mark.wake.result, WakeTest::Result::untested);
}

TEST_F(TestedServers, NoneIsOffForMuchOverAWeekAndLikeOnesTakeTurns) {
  run_until(7 * day_s);
  EXPECT_EQ(times("Starting"), 0);
  int most_on = 0;
  while (cluster().now < 7 * day_s + 6 * hour_s) {
    run_until(cluster().now + minute_s);
    most_on = std::max(most_on, servers_on());
    ASSERT_GE(ready(), 1);
  }
  EXPECT_EQ(times("it has been off for a week"), 4);
  EXPECT_EQ(most_on, 2);
  EXPECT_EQ(servers_on(), 1);
  EXPECT_EQ(cluster().nodes[last_server].mark.stage, Stage::off);
}

TEST_F(TestedServers, OneOfAnotherKindGoesOffAgainAfterItsPatches) {
  scenario.site.servers.resize(2);
  scenario.site.servers[1].group = "old";
  scenario.site.servers[1].power.idle += 20;
  run_until(7 * day_s + hour_s);
  EXPECT_EQ(servers_on(), 2);
  EXPECT_THAT(run->reasons()[1], HasSubstr("for its patches"));
  run_until(7 * day_s + 3 * hour_s);
  EXPECT_EQ(servers_on(), 1);
  EXPECT_EQ(times("edge-1 Cordoned"), 0);
}

class PowerLeftOn : public FaultSite {
 protected:
  PowerLeftOn() {
    scenario.has_tested_servers = false;
    options.leaves_power_on = true;
  }

  auto drained() const {
    return std::ranges::count(cluster().nodes, Stage::drained,
                              [](const FaultCluster::Node& node) { return node.mark.stage; });
  }
};

TEST_F(PowerLeftOn, SpareServersAreEmptiedAndComeBackWithNoHook) {
  rate_from(settled, 30);
  run_until(settled - minute_s);
  EXPECT_EQ(drained(), 4);
  EXPECT_THAT(run->problems(), testing::IsEmpty());
  run_until(settled + 3 * minute_s);
  EXPECT_EQ(ready(), 6);
  EXPECT_LT(drained(), 4);
  EXPECT_EQ(servers_on(), 5);
  EXPECT_EQ(times("Stopping") + times("Starting"), 0);
}

TEST_F(PowerLeftOn, OnceThePowerMayBeSwitchedTheyAreTestedOneAtATime) {
  run_until(settled);
  run->restart_with({});
  run_until(settled + 2 * hour_s);
  EXPECT_EQ(times("WakeTestPassed"), 4);
  EXPECT_EQ(servers_on(), 1);
}

TEST_F(TestedServers, ARunThatOnlyDrainsReportsThoseThatAreOff) {
  rate_from(settled + minute_s, 10);
  run_until(settled);
  run->restart_with({.leaves_power_on = true});
  run_until(2 * settled);
  EXPECT_THAT(run->problems(), Contains("LeftCordoned"));
  EXPECT_EQ(times("Starting"), 0);
}

}  // namespace
}  // namespace edgewise
