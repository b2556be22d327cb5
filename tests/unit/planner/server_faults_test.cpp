// What the step does when servers and their hooks fail.

#include "support/faults/fault_sites.h"

namespace edgewise {
namespace {

using testing::Contains;
using ServerFaults = FaultSite;

TEST_F(ServerFaults, TheSiteSettlesOnOneServer) {
  run_until(settled);
  EXPECT_EQ(servers_on(), 1);
  EXPECT_EQ(cluster().nodes[last_server].mark.stage, Stage::on);
  EXPECT_EQ(ready(), 1);
}

TEST_F(ServerFaults, ATaintOnTheOnlyServerStartsAnotherAtOnce) {
  scenario.faults = {{Kind::taint, last_server, settled + 5}};
  run_until(settled + 15);
  EXPECT_EQ(servers_on(), 2);
  EXPECT_THAT(run->problems(), Contains("NodeTainted"));
  run_until(settled + 180);
  EXPECT_EQ(ready(), 1);
}

TEST_F(ServerFaults, PodsOfADeadNodeAreReplacedAlthoughMostNodesAreOff) {
  scenario.faults = {{Kind::server_dies, last_server, settled}};
  run_until(settled + 75);
  EXPECT_THAT(run->problems(), Contains("NodeNotReady"));
  run_until(settled + 50 + 300 + 30);
  EXPECT_EQ(ready(), 1);
  EXPECT_EQ(times("Starting"), 1);
}

TEST_F(ServerFaults, AServerThatComesBackBringsNoSecond) {
  rate_from(settled, 30);
  run_until(2 * settled);
  EXPECT_EQ(ready(), 6);
  EXPECT_EQ(times("Starting"), 1);
}

TEST_F(ServerFaults, AServerThatHangsInBootIsReplaced) {
  scenario.faults = {{Kind::boot_hangs, 1, settled}};
  rate_from(settled, 30);
  run_until(2 * settled);
  EXPECT_EQ(ready(), 6);
  EXPECT_EQ(cluster().nodes[1].mark.stage, Stage::lost);
  EXPECT_THAT(run->problems(), Contains("ServerLost"));
}

// The second of two servers is stopped, and is needed again 20 s later.
class EarlyStart : public FaultSite,
                   public testing::WithParamInterface<std::tuple<PowerSwitch::Manner, Seconds>> {};

TEST_P(EarlyStart, TakesEffectOnceTheServerIsOff) {
  const auto [manner, not_ready_after_s] = GetParam();
  scenario.site.servers.resize(2);
  scenario.power_switch = {manner, 90, not_ready_after_s};
  run_until(15);
  while (times("Stopping") == 0) {
    run_until(cluster().now + 15);
  }
  const Seconds stopped = cluster().now;
  run.reset();
  rate_from(stopped + 20, 30);

  // A hook that tells nothing costs a wait for the boot that never began.
  const Seconds wait_s = manner == PowerSwitch::Manner::ignores ? 150 + 30 : 90 + 30;
  run_until(stopped + wait_s + 120 + 20 + 75);
  EXPECT_EQ(ready(), 6);
  EXPECT_EQ(times("DidNotStart"), 0);
}

INSTANTIATE_TEST_SUITE_P(Hooks, EarlyStart,
                         testing::Combine(testing::Values(PowerSwitch::Manner::tells_state,
                                                          PowerSwitch::Manner::refuses,
                                                          PowerSwitch::Manner::ignores),
                                          testing::Values(5, 50, 130)));

TEST_F(ServerFaults, TheOtherCopyActsWhenTheControllersNodeDies) {
  scenario.site.min_servers = 2;
  scenario.other_workloads = {{"edgewise", OtherWorkload::Kind::controller, 20, 2}};
  scenario.faults = {{Kind::server_dies, last_server, settled}};
  run_until(settled - 15);
  ASSERT_EQ(servers_on(), 2);
  ASSERT_EQ(ready(1), 2);
  run_until(2 * settled);
  EXPECT_EQ(times("Starting"), 1);
  EXPECT_EQ(ready(), 1);
  EXPECT_EQ(ready(1), 2);
}

TEST_F(ServerFaults, APendingCopyStartsNoServerBeyondMinServers) {
  scenario.other_workloads = {{"edgewise", OtherWorkload::Kind::controller, 20, 2}};
  run_until(2 * settled);
  EXPECT_EQ(servers_on(), 1);
  EXPECT_EQ(ready(1), 1);
  EXPECT_EQ(times("Starting"), 0);
}

TEST_F(ServerFaults, AWornServerStaysOnForADayButIsStartedWhenNeeded) {
  scenario.site.servers.resize(2);
  scenario.site.max_power_cycles_per_day = 2;
  for (const double hour : {1, 2, 3}) {
    rate_from(hour * hour_s, 30);
    rate_from(hour * hour_s + 10 * minute_s, 5);
  }
  scenario.site.servers[0].keep_on = true;
  run_until(5 * hour_s);
  EXPECT_EQ(times("Starting"), 2);
  EXPECT_EQ(run->reasons()[1], "it has had its max_power_cycles_per_day");
  run_until(day_s + hour_s + 10 * minute_s);
  EXPECT_EQ(servers_on(), 1);
}

TEST_F(ServerFaults, MinOffHoldsBackSwitchingOffAndNeverAStart) {
  scenario.site.servers.resize(2);
  scenario.site.min_off_s = 30 * minute_s;
  rate_from(35 * minute_s, 30);
  run_until(29 * minute_s);
  EXPECT_EQ(servers_on(), 2);
  run_until(34 * minute_s);
  EXPECT_EQ(servers_on(), 1);
  run_until(36 * minute_s);
  EXPECT_EQ(servers_on(), 2);
}

// Each once broke an invariant, by a fault of the controller's.
TEST(RandomFaults, SeedsThatOnceFailed) {
  for (const std::uint64_t seed : {38, 466, 899, 1103, 1771, 1814, 2181, 2462, 3016, 3950, 5919,
                                   7542, 8021, 1001982, 5003702}) {
    EXPECT_EQ(run_random_faults(seed).broken, "") << "seed " << seed;
  }
}

}  // namespace
}  // namespace edgewise
