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

TEST(RealSite, ABentCurveIsReadAtTheSumOfAllLoads) {
  Site site = test_site(1);
  site.servers[0].power.curve = {{0.25, 110}, {0.5, 120}};
  site.servers[0].capacity.cpu = 3000;
  site.servers[0].overhead.cpu = 1000;
  site.tenants[0].service.idle_cpu = 250;
  const Recording recording = run_with_replicas(site, history_of_rates({0}, hour_s), {2});
  EXPECT_NEAR(all_joules(recording), 115 * hour_s, 1e-3);  // 1.5 of 4 cores
}

TEST(RealSite, AStartUpIsSlowForASmallRequestOnAFullServer) {
  Site site = test_site(1, {test_tenant("busy"), test_tenant("new")});
  site.tenants[0].pod = {.cpu_request = 3000};
  site.tenants[0].service.concurrency = 8;
  site.tenants[1].service.startup_cpu = 1000;
  const auto startup_s = [&](double busy_rate, Millicores request) {
    site.tenants[1].pod.cpu_request = request;
    History history = history_of_rates({busy_rate}, 1200);
    history.demand.push_back(history_of_rates({0}, 1200).demand[0]);
    World world(site, history, all_of_history(history), {.keeps_events = true});
    world.apply(order_replicas({1, 0}));
    world.observe_at(100);
    world.apply(order_replicas({1, 1}));
    return std::move(world).finish().pods.back().ready - 100;
  };
  EXPECT_EQ(startup_s(10, 100), 20);
  EXPECT_NEAR(startup_s(35, 100), 20 / 0.5, 1e-6);  // on what the neighbour leaves
  // Weights of 4 and 118 divide the four cores.
  EXPECT_NEAR(startup_s(100, 100), 20 / (4 * 4.0 / 122), 1e-6);
}

// A pod that is added to n others gets 1 - exp(-t / lifetime) of its even share.
TEST(RealSite, ANewPodGetsConnectionsOnlyAsTheyAreOpenedAgain) {
  Site site = test_site(1);
  site.tenants[0].service.cpu_per_request_s = 0.001;
  site.tenants[0].service.balancer = Balancer::connections;
  site.tenants[0].service.connection_lifetime_s = 600;
  const History history = history_of_rates({400}, 1200);
  const std::vector steady{SteadyLoad(site, site.tenants[0], 1)};
  for (const WorldOptions& options : {WorldOptions(), WorldOptions{.fluid = steady}}) {
    World world(site, history, all_of_history(history), options);
    world.apply(order_replicas({1}));
    world.observe_at(10);
    world.apply(order_replicas({2}));  // ready at 30
    for (const Seconds age_s : {60.0, 300.0, 900.0}) {
      const std::vector<double> cores = world.observe_at(35 + age_s).tenants[0].sample->pod_cores;
      EXPECT_NEAR(cores[1] / (cores[0] + cores[1]), (1 - std::exp(-(age_s - 7.5) / 600)) / 2,
                  0.025);
    }
  }
}

TEST(RealSite, OtherPodsTakeRoomAndPowerWhileTheirHistoryHasThem) {
  Site site = test_site(1);
  site.other_pods = {{.name = "job", .pod = {.cpu_request = 3000}, .cpu_use = 2000}};
  History history = history_of_rates({0}, hour_s);
  history.other_pods = history_of_rates({0, 1, 0, 0}, 900).demand;
  World world(site, history, all_of_history(history), {});
  world.apply(order_replicas({1}));
  world.observe_at(1000);
  world.apply(order_replicas({2}));

  EXPECT_EQ(world.observe_at(1790).tenants[0].pending, 1);
  EXPECT_EQ(world.observe_at(1900).tenants[0].ready, 2);
  EXPECT_NEAR(all_joules(std::move(world).finish()), 50 * hour_s + 25 * 2 * 900, 1e-3);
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
  Site site = test_site(2);
  site.tenants[0].service.timeout_s = 600;  // no patience brings an answer from a dead server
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

TEST(RealSite, TheHpaDoesNotTakeADeadServersPodsForIdle) {
  const Site site = test_site(2);
  const History history = history_of_rates({29}, 1800);
  World world(site, history, all_of_history(history), {.failure = {.server = 1, .time = 600}});
  HpaSpec eager{.max_replicas = 6};
  eager.behavior.emplace().down.window_s = 0;
  eager.metrics.front().target = 40;
  world.apply({.tenants = {ScaleOrder::for_hpa(eager)}});
  EXPECT_EQ(world.observe_at(599).tenants[0].replicas, 6);
  EXPECT_EQ(world.observe_at(645).tenants[0].replicas, 6);
}

}  // namespace
}  // namespace edgewise
