// The lower bound, on sites whose least energy can be worked out by hand.
#include "planner/evaluate/lower_bound.h"

#include <gtest/gtest.h>

#include "model/power.h"
#include "planner/bound/power_floor.h"
#include "support/sites.h"

namespace edgewise {
namespace {

constexpr Bytes gibibyte = Bytes{1} << 30;

// A server on draws 48 W more than off, and each core of work 25 W. No request may be missed or
// wait, so each minute must do all of its own work.
class BoundByHand : public testing::Test {
 protected:
  BoundByHand() {
    shop().slo = {.latency_s = 0, .within = 1, .loss = 0};
    shop().service.timeout_s = 0;
  }

  Tenant& shop() { return site.tenants[0]; }
  void works(const std::vector<double>& cores, Seconds each_s = hour_s) {
    std::vector<std::optional<double>> rates(cores.size());
    std::ranges::transform(cores, rates.begin(), [](double busy) { return 10 * busy; });
    history = history_of_rates(rates, each_s);
  }
  EnergyBound bound() const { return energy_bound(site, history, all_of_history(history), 0); }
  double server_hours() const { return bound().servers_joules / 48 / hour_s; }

  // Two minutes at 148 W and one at 48 W, less the two minutes that are left for rounding.
  static constexpr double cycle_hours = (120.0 * 148 - 60 * 48) / 48 / hour_s;

  Site site = test_site(4);
  History history = history_of_rates({0.0}, hour_s);
};

TEST_F(BoundByHand, PaysForStandbyEnoughServersTheirBootsAndTheWork) {
  works({0, 2, 9});
  const double server_hours = 1 + 1 + 3 + 2 * cycle_hours;
  EXPECT_NEAR(bound().kwh(), (3 * 4 * 2 + 48 * server_hours + 11 * 25) / 1000, 2e-3);
}

TEST_F(BoundByHand, KeepsAServerOnThroughADipThatWouldNotPayForABoot) {
  works({8, 0, 8}, 3 * minute_s);
  EXPECT_NEAR(server_hours(), 2 * 9 / 60.0, 1e-3);
  works({8, 0, 8}, 30 * minute_s);
  EXPECT_NEAR(server_hours(), 2.5 + cycle_hours, 1e-2);
}

TEST_F(BoundByHand, KeepsAServerOnOnceTheSiteHasNoPowerCyclesLeft) {
  site.servers.resize(2);
  works({8, 0, 8, 0, 8, 0, 8, 0, 8});
  EXPECT_NEAR(server_hours(), 14 + 4 * cycle_hours, 0.02);
  site.max_power_cycles_per_day = 1;
  EXPECT_NEAR(server_hours(), 16 + 2 * cycle_hours, 0.1);
}

TEST_F(BoundByHand, DropsWorkWhereThatSavesAServer) {
  shop().slo = {.latency_s = 0, .within = 0.9, .loss = 0.05};
  // 5% of 4.4 + 3.6 cores is just the 0.4 that spills onto the second server.
  works({4.4, 3.6});
  EXPECT_NEAR(bound().kwh(), (2 * 4 * 2 + 2 * 48 + 7.6 * 25) / 1000, 1e-9);
  shop().slo.loss = 0.025;
  EXPECT_NEAR(server_hours(), 2.5, 0.03);
}

TEST_F(BoundByHand, OneTenantCannotSpendTheAllowanceOfAnother) {
  site.tenants.push_back(shop());
  site.tenants[1].name = "lax";
  site.tenants[1].slo = {.latency_s = 0, .within = 0.5, .loss = 0.5};
  works({5, 0});
  history.demand.push_back(history_of_rates({0, 30}, hour_s).demand[0]);
  EXPECT_NEAR(server_hours(), 3, 0.03);
}

TEST_F(BoundByHand, WorkThatMayWaitNeedsNoServerOfItsOwn) {
  works({4.5, 3.5}, minute_s);
  const double at_once = server_hours();
  shop().slo.latency_s = shop().service.timeout_s = 10;
  EXPECT_NEAR(server_hours(), 2 / 60.0, 1e-9);
  EXPECT_GT(at_once, 2.9 / 60);
}

TEST_F(BoundByHand, TheMinimumReplicasNeedRoomInEveryResource) {
  shop().min_replicas = 5;
  shop().pod.memory = 3 * gibibyte;
  EXPECT_DOUBLE_EQ(server_hours(), 3);  // two to a server, although 15 GiB is less than 16

  shop().pod.memory = 1;
  EXPECT_DOUBLE_EQ(server_hours(), 1);  // a plan may lower the CPU requests
  shop().pod.min_cpu_request = 1000;
  EXPECT_DOUBLE_EQ(server_hours(), 2);

  shop().pod.extended = {{"gpu", 1}};
  for (Server& server : site.servers) {
    server.capacity.extended = {{"gpu", 2}};
  }
  EXPECT_DOUBLE_EQ(server_hours(), 3);
}

TEST_F(BoundByHand, WorkNeedsPodsAndTheirMemory) {
  shop().pod.memory = 4 * gibibyte;
  works({2.5});
  EXPECT_NEAR(server_hours(), 2, 0.02);
  // A pod's one request now computes for only half of the time.
  shop().service.io_wait_s = shop().service.cpu_per_request_s;
  EXPECT_NEAR(server_hours(), 3, 0.02);
}

TEST_F(BoundByHand, TheSitesRulesKeepServersOn) {
  site.min_servers = 2;
  EXPECT_DOUBLE_EQ(server_hours(), 2);
  shop().spread = 3;
  EXPECT_DOUBLE_EQ(server_hours(), 3);

  site = test_site(4);
  site.servers[0].keep_on = true;
  site.servers[1].boot_s.reset();
  EXPECT_DOUBLE_EQ(server_hours(), 2);
  site.servers[2].group = "ours";
  shop().server_groups = {"ours"};
  EXPECT_DOUBLE_EQ(server_hours(), 3);
}

TEST_F(BoundByHand, TheCalendarKeepsServersOnOnceTheyCouldHaveBooted) {
  works({0, 0, 0});
  site.calendar = {{.schedule = TimeSpan{hour_s, 2 * hour_s}, .min_servers = 3}};
  EXPECT_NEAR(server_hours(), 3 + 2 * (51 / 60.0 + cycle_hours), 1e-6);
}

TEST_F(BoundByHand, OtherPodsNeedRoomOnceAServerCouldHaveBooted) {
  works({0, 0, 0});
  site.other_pods = {{.name = "job", .pod = {.cpu_request = 4000}}};
  history.other_pods = history_of_rates({0, 2, 0}, hour_s).demand;
  EXPECT_NEAR(server_hours(), 3 + 2 * (51 / 60.0 + cycle_hours), 1e-6);
}

TEST_F(BoundByHand, CountsOverheadAndIdleBurn) {
  const double before = bound().kwh();
  shop().min_replicas = 2;
  shop().service.idle_cpu = 100;
  for (Server& server : site.servers) {
    server.overhead.cpu = 400;
    server.capacity.cpu -= 400;
  }
  EXPECT_NEAR(bound().kwh() - before, (0.4 + 0.2) * 25 / 1000, 1e-9);
}

TEST_F(BoundByHand, ASmallFrugalServerIsNotTakenForALargeOne) {
  site.servers[0].capacity.cpu = 1000;
  site.servers[0].power = {.idle = 14, .peak = 39, .standby = 2};
  works({0.5});
  EXPECT_NEAR(server_hours(), 12.0 / 48, 1e-9);
  works({3});
  EXPECT_NEAR(server_hours(), 1, 0.02);
}

TEST_F(BoundByHand, WorkBeyondTheKneeOfACurveCostsMore) {
  site.servers.resize(1);
  site.servers[0].power.curve = {{0.5, 70}};
  works({3});
  EXPECT_NEAR(bound().kwh(), watts_at(site.servers[0], 3) / 1000, 1e-4);
}

TEST_F(BoundByHand, ASiteThatIsTooSmallDrawsAtMostItsPeak) {
  shop().min_replicas = 300;
  works({100});
  EXPECT_NEAR(bound().kwh(), 4 * 150 / 1000.0, 1e-9);
}

TEST_F(BoundByHand, ManyKindsOfServerAreTakenAsFewer) {
  site = test_site(40, site.tenants);
  for (std::size_t server = 0; server < site.servers.size(); ++server) {
    site.servers[server].power.idle += 0.01 * static_cast<double>(server);
    site.servers[server].power.peak += 0.01 * static_cast<double>(server);
  }
  works({39});
  const double ten_most_frugal = 10 + 0.45 / 48;
  EXPECT_LE(server_hours(), ten_most_frugal);
  EXPECT_GT(server_hours(), 0.98 * ten_most_frugal);
}

TEST(PowerFloor, IsUnderTheCurveAndTouchesItAtEachCorner) {
  Server server = test_site(1).servers[0];
  server.overhead.cpu = 200;
  server.power = with_typical_curve(server.power);
  const PowerFloor floor = power_floor_of(server);
  ASSERT_GT(floor.segments.size(), 1);
  double cores = 0.2;
  Watts watts = server.power.standby + floor.idle;
  for (const auto& [length, per_core] : floor.segments) {
    EXPECT_NEAR(watts, watts_at(server, cores), 1e-9);
    for (int tenths = 1; tenths <= 10; ++tenths) {
      cores += length / 10;
      watts += length / 10 * per_core;
      EXPECT_LE(watts, watts_at(server, cores) + 1e-9);
    }
  }
  EXPECT_NEAR(watts, server.power.peak, 1e-9);
}

}  // namespace
}  // namespace edgewise
