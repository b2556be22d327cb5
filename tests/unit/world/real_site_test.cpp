// What the keys of real sites do in the world, against plain arithmetic.
#include <gmock/gmock.h>

#include "support/worlds.h"

namespace edgewise {
namespace {

std::vector<int> pods_by_server(const Site& site, const Recording& recording, std::size_t tenant) {
  std::vector<int> counts(site.servers.size());
  for (const PodLife& pod : recording.pods) {
    counts[pod.server] += pod.tenant == tenant ? 1 : 0;
  }
  return counts;
}

TEST(RealSite, AFasterServerAnswersSoonerAndIsBusyForLess) {
  Site site = test_site(1);
  site.tenants[0].service.cv = 0;
  site.servers[0].speed = 2;
  const Recording recording = run_with_replicas(site, history_of_rates({0.05}, hour_s), {4});
  const RequestCounts requests = all_requests(recording);
  EXPECT_NEAR(*requests.mean_latency_s(), 0.05, 1e-3);
  EXPECT_NEAR(all_joules(recording), 50 * hour_s + 25 * 0.05 * requests.offered, 1.5);
}

TEST(RealSite, OverheadAndIdleAndStartingPodsAllDrawPower) {
  Site site = test_site(1);
  site.servers[0].capacity.cpu = 3000;
  site.servers[0].overhead.cpu = 1000;
  site.tenants[0].service.idle_cpu = 100;
  site.tenants[0].service.startup_cpu = 800;
  const History history = history_of_rates({0}, hour_s);
  World world(site, history, all_of_history(history), {});
  world.apply(order_replicas({1}));
  world.observe_at(600);
  world.apply(order_replicas({2}));

  const Seconds busy_s = 1 * hour_s + 0.1 * hour_s + 0.8 * 20 + 0.1 * (hour_s - 620);
  EXPECT_NEAR(all_joules(std::move(world).finish()), 50 * hour_s + 25 * busy_s, 1e-3);
}

TEST(RealSite, PodsKeepToTheirGroupsAndOffTheServersOfOthers) {
  Site site = test_site(3, {test_tenant("owner"), test_tenant("picky"), test_tenant("other")});
  site.servers[0].dedicated = "owner";
  site.servers[2].group = "fast";
  site.tenants[1].server_groups = {"fast"};
  const Recording recording = run_with_replicas(site, history_of_rates({0}, 60, 3), {1, 6, 9});
  EXPECT_THAT(pods_by_server(site, recording, 0), testing::ElementsAre(1, 0, 0));
  EXPECT_THAT(pods_by_server(site, recording, 1), testing::ElementsAre(0, 0, testing::Gt(0)));
  EXPECT_THAT(pods_by_server(site, recording, 2), testing::ElementsAre(0, 4, testing::_));
}

TEST(RealSite, SpreadOutweighsTheEmptiestServer) {
  Site site = test_site(2);
  site.servers[0].overhead.cpu = 8000;
  const auto placed = [&] {
    return pods_by_server(site, run_with_replicas(site, history_of_rates({0}, 60), {2}), 0);
  };
  EXPECT_THAT(placed(), testing::ElementsAre(0, 2));
  site.tenants[0].spread = 2;
  EXPECT_THAT(placed(), testing::ElementsAre(1, 1));
}

TEST(RealSite, AFailedServerLosesItsRequestsUntilThatIsNoticed) {
  const Site site = test_site(2);
  const History history = history_of_rates({4}, 1800);
  World world(site, history, all_of_history(history),
              {.keeps_events = true, .failure = {.server = 1, .time = 600}});
  world.apply(order_replicas({2}));
  EXPECT_TRUE(world.observe_at(700).servers[1].failed);
  const Recording recording = std::move(world).finish();

  // Half of 4 a second for 50 s, give or take three standard deviations.
  EXPECT_NEAR(all_requests(recording).lost, 100, 30);
  EXPECT_EQ(recording.pods.back().server, 0);
  EXPECT_EQ(recording.pods.back().placed, 600 + ServerFailure::replaced_after_s);
}

}  // namespace
}  // namespace edgewise
