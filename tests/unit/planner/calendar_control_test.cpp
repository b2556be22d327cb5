// The controller under a calendar, in a replay and in the fault simulator.
#include "planner/replay/replay.h"
#include "policy/nodes/calendar_floor.h"
#include "policy/scale/static.h"
#include "support/faults/fault_sites.h"

namespace edgewise {
namespace {

using testing::ElementsAre;

TEST(CalendarFloor, IsTheHighestOfTheOpenWindows) {
  Site site = test_site(6);
  site.min_servers = 2;
  site.calendar = {{"sale", TimeSpan{10 * hour_s, 12 * hour_s}},
                   {"patch night", TimeSpan{8 * hour_s, 11 * hour_s}, 4},
                   {"low", WeeklyHours(), 1}};
  CalendarFloor floor(site, {});
  std::vector<int> servers;
  for (const double hour : {7.0, 9.0, 10.5, 12.0}) {
    servers.push_back(floor.at(hour * hour_s, 2).servers);
  }
  EXPECT_THAT(servers, ElementsAre(2, 4, 6, 2));
}

// Five servers, of which one is enough. The history starts on a Tuesday at 18:00 in Berlin, so
// patch night lasts from its fourth hour to its eighth.
class PatchNight : public testing::Test {
 protected:
  PatchNight() {
    site.timezone = "Europe/Berlin";
    site.calendar = {{"patch night", WeeklyHours{{false, true}, 22 * hour_s, 26 * hour_s}, 4}};
    history.start = 1'783'440'000;  // 2026-07-07T16:00:00Z
    policy.power = plain_reactive(site, policy.scale, 0, minute_s);
  }

  // Gives the servers that are Ready and open at each minute.
  std::vector<int> control(bool restarts = false) {
    World world(site, history, all_of_history(history), {});
    std::optional<Controller> controller;
    std::vector<int> ready;
    reasons.clear();
    for (int step = 0; 15 * step < history.length_s; ++step) {
      if (!controller || restarts) {
        controller.emplace(site, policy, controller ? controller->state() : Json());
      }
      const Observation seen = world.observe_at(15 * step);
      const Decision& decision = controller->step(seen, 15 * step);
      if (step % 4 == 0) {
        ready.push_back(
            static_cast<int>(std::ranges::count_if(seen.servers, &ServerObservation::takes_pods)));
        reasons.emplace_back(decision.servers.front().why);
      }
      world.apply(decision);
    }
    return ready;
  }

  Site site = test_site(5);
  History history = history_of_rates(std::vector<std::optional<double>>(10, 0.1), hour_s);
  Policy policy = policy_with_scalers(site, {static_choice(1)});
  std::vector<std::string> reasons;
};

TEST_F(PatchNight, HasItsServersReadyFromStartToEndAndForLittleLonger) {
  const std::vector<int> ready = control();
  EXPECT_THAT(std::span(ready).subspan(30, 205), testing::Each(1));
  EXPECT_THAT(std::span(ready).subspan(240, 241), testing::Each(4));
  EXPECT_THAT(std::span(ready).subspan(500), testing::Each(1));
  EXPECT_EQ(reasons[300], "the calendar keeps it on for patch night");
  EXPECT_THAT(reasons[520], testing::Not(testing::HasSubstr("calendar")));
}

TEST_F(PatchNight, IsTheSameIfTheControllerRestartsAtEveryStep) {
  EXPECT_EQ(control(true), control());
}

TEST_F(PatchNight, DrainsNoServerThatWouldSoonBeStartedAgain) {
  site.min_off_s = 30 * minute_s;
  policy.power = plain_reactive(site, policy.scale, 0, minute_s);
  const std::vector<CalendarWindow> calendar = std::exchange(site.calendar, {});
  history.start += 3 * hour_s;
  ASSERT_EQ(control()[50], 1);
  site.calendar = calendar;
  const std::vector<int> ready = control();
  EXPECT_EQ(ready[50], 4);
  EXPECT_GE(std::ranges::min(std::span(ready).first(300)), 4);
}

TEST_F(PatchNight, HoldsOnASiteWithNoTenantToGiveASample) {
  site.tenants.clear();
  history.demand.clear();
  policy.scale.clear();
  policy.cpu_requests.clear();
  policy.power = plain_reactive(site, policy.scale, 0, minute_s);
  const std::vector<int> ready = control();
  EXPECT_THAT((std::array{ready[200], ready[240], ready[520]}), ElementsAre(1, 4, 1));
}

using CalendarFaults = FaultSite;

TEST_F(CalendarFaults, AServerThatDiesInAWindowIsReplaced) {
  scenario.site.calendar = {{"", TimeSpan{2 * hour_s, 4 * hour_s}, 3}};
  scenario.faults = {{Kind::server_dies, last_server, 3 * hour_s}};
  const auto open_servers = [&] {
    return std::ranges::count_if(cluster().nodes, [](const FaultCluster::Node& node) {
      return node.machine.is_ready() && !node.is_cordoned;
    });
  };
  run_until(hour_s);
  EXPECT_EQ(open_servers(), 1);
  run_until(2 * hour_s);
  EXPECT_EQ(open_servers(), 3);
  run_until(3 * hour_s + 10 * minute_s);
  EXPECT_EQ(times("Starting"), 3);
  EXPECT_EQ(open_servers(), 3);
  EXPECT_THAT(run->reasons(), testing::Contains("the calendar keeps it on").Times(3));
  run_until(5 * hour_s);
  EXPECT_EQ(open_servers(), 1);
}

}  // namespace
}  // namespace edgewise
