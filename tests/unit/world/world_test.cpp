// Small scenes whose outcome follows from arithmetic.
#include <gmock/gmock.h>

#include "support/worlds.h"

namespace edgewise {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using Stage = PowerMark::Stage;

std::vector<std::size_t> servers_of_pods(const Recording& recording) {
  std::vector<std::size_t> servers(recording.pods.size());
  std::ranges::transform(recording.pods, servers.begin(), &PodLife::server);
  return servers;
}

class IdleWorld : public testing::Test {
 protected:
  void start(const std::vector<int>& replicas) {
    history = history_of_rates({0}, hour_s, site.tenants.size());
    world.emplace(site, history, all_of_history(history), WorldOptions{.keeps_events = true});
    world->apply(order_replicas(replicas));
  }
  void at(Seconds time, const Decision& decision) {
    world->observe_at(time);
    world->apply(decision);
  }
  Recording finish() { return std::move(*world).finish(); }

  Site site = test_site(2);
  History history;
  std::optional<World> world;
};

TEST_F(IdleWorld, EnergyIsIdlePlusBootPlusStandby) {
  start({1});
  at(600, order_node(1, Stage::off, Hook::stop));
  at(1800, order_node(1, Stage::booting, Hook::start));
  const Recording recording = finish();

  EXPECT_DOUBLE_EQ(all_joules(recording),
                   50 * 3600 + (50 * 660 + 2 * 1140 + 150 * 120 + 50 * 1680));
  EXPECT_THAT(
      recording.server_events,
      ElementsAre(FieldsAre(0, 0, ServerState::on), FieldsAre(0, 1, ServerState::on),
                  FieldsAre(660, 1, ServerState::off), FieldsAre(1800, 1, ServerState::booting),
                  FieldsAre(1920, 1, ServerState::on)));
  EXPECT_EQ(recording.site[30].server_s, 120);
  EXPECT_EQ(recording.site[29].server_s, 60);
}

TEST_F(IdleWorld, AServerThatIsShuttingDownIgnoresAStart) {
  start({1});
  at(600, order_node(1, Stage::off, Hook::stop));
  at(630, order_node(1, Stage::booting, Hook::start));
  const Observation seen = world->observe_at(900);
  EXPECT_EQ(seen.nodes[1].hook.result, HookObservation::Result::was_on);
  EXPECT_FALSE(seen.nodes[1].is_ready);
  EXPECT_THAT(finish().server_events.back(), FieldsAre(660, 1, ServerState::off));
}

TEST_F(IdleWorld, AStoppingPodKeepsItsRoomAndItsServer) {
  site = test_site(1, {test_tenant("leaving"), test_tenant("coming")});
  site.tenants[0].service.shutdown_s = 37;
  start({4, 0});
  at(100, order_replicas({0, 0}));
  at(110, order_node(0, Stage::off, Hook::stop));
  at(111, order_node(0, Stage::on));
  at(112, order_replicas({0, 1}));
  const Recording recording = finish();
  EXPECT_EQ(recording.server_events.size(), 1);
  EXPECT_EQ(recording.pods.back().placed, 137);
}

TEST_F(IdleWorld, PodsGoToTheLeastAllocatedServerWithTiesByName) {
  site = test_site(10);
  start({3});
  EXPECT_THAT(servers_of_pods(finish()), ElementsAre(0, 9, 1));  // edge-1, edge-10, edge-2
}

TEST_F(IdleWorld, MemoryAndThePodLimitAlsoFillAServer) {
  site.servers[0].capacity.pods = 1;
  site.servers[1].capacity.memory = 2 * site.tenants[0].pod.memory;
  start({5});
  const TenantObservation seen = world->observe_at(60).tenants[0];
  EXPECT_THAT((std::array{seen.replicas, seen.ready, seen.starting, seen.pending}),
              ElementsAre(5, 3, 0, 2));
}

TEST_F(IdleWorld, PendingPodsArePlacedByPriorityNotAge) {
  site = test_site(1, {test_tenant("holder"), test_tenant("low"), test_tenant("high")});
  site.tenants[1].priority = 3;
  site.tenants[2].priority = 2;
  start({4, 0, 0});
  at(60, order_replicas({4, 1, 0}));
  at(120, order_replicas({4, 1, 1}));
  at(180, order_replicas({3, 1, 1}));

  const Observation seen = world->observe_at(210);
  EXPECT_EQ(seen.tenants[1].pending, 1);
  EXPECT_EQ(seen.tenants[2].ready, 1);
}

TEST_F(IdleWorld, ScalingDownTakesStartingPodsAndThenTheNewestOnTheFullestServer) {
  start({3});  // on servers 0, 1, 0
  at(100, order_replicas({4}));
  at(110, order_replicas({3}));
  at(200, order_replicas({2}));
  const Recording recording = finish();

  ASSERT_THAT(servers_of_pods(recording), ElementsAre(0, 1, 0, 1));
  EXPECT_THAT(recording.pods[3], FieldsAre(4, 0, 1, 100, 100, never, 110, 120));
  EXPECT_EQ(recording.pods[2].stopped, 200);
  EXPECT_EQ(recording.pods[1].stopped, never);
}

TEST_F(IdleWorld, AnEvictionTakesTheExtraPodWithIt) {
  start({2});
  at(100, order_node(1, Stage::draining));
  at(115, {.moves = {{.count = 3, .holds = true}}});
  world->observe_at(145).pods->pod_layout();
  world->apply({.moves = {{.evictions = {1}, .count = 3, .holds = true}}});
  const Recording recording = finish();

  ASSERT_EQ(recording.pods.size(), 3);
  EXPECT_THAT(recording.pods[2], FieldsAre(3, 0, 0, 115, 115, 135, never, never));
  EXPECT_EQ(recording.pods[1].stopped, 145);
}

TEST_F(IdleWorld, ABudgetRefusesAnEviction) {
  site.tenants[0].min_available = 2;
  start({2});
  world->observe_at(100).pods->pod_layout();
  world->apply({.moves = {{.evictions = {1}}}});
  EXPECT_EQ(finish().pods[1].stopped, never);
}

TEST_F(IdleWorld, NoServerStopsThatHasAPodOrCannotBoot) {
  site = test_site(3);
  site.servers[1].boot_s.reset();
  start({1});
  for (const std::size_t server : {0, 1, 2}) {
    at(100, order_node(server, Stage::off, Hook::stop));
  }
  const Recording recording = finish();
  ASSERT_EQ(recording.server_events.size(), 4);
  EXPECT_THAT(recording.server_events.back(), FieldsAre(160, 2, ServerState::off));
}

TEST(World, MetricsArriveLateAndAveraged) {
  Site site = test_site(1);
  site.tenants[0].service.timeout_s = 60;
  site.metrics.window_s = 15;
  const History history = history_of_rates({0, 200, 0, 0}, 15);
  World world(site, history, all_of_history(history), {});
  world.apply(order_replicas({1}));

  EXPECT_EQ(world.observe_at(19.9).tenants[0].sample, nullptr);
  EXPECT_EQ(world.observe_at(34.9).tenants[0].sample->arrivals, 0);
  const TenantSample& sample = *world.observe_at(35).tenants[0].sample;
  EXPECT_NEAR(sample.arrivals, 3000, 220);
  EXPECT_NEAR(sample.lost, sample.arrivals - 150 - 50, 25);
  EXPECT_THAT(sample.pod_cores, ElementsAre(testing::DoubleNear(1, 0.01)));
}

TEST(World, ARateShowsAStepOnlyOverItsWindow) {
  const Site site = test_site(1);
  const History history = history_of_rates({0, 1000, 0}, 300);
  World world(site, history, all_of_history(history), {});
  world.apply(order_replicas({1}));
  const auto rate_at = [&](Seconds time) {
    return world.observe_at(time + site.metrics.lag_s).tenants[0].sample->arrivals / 15;
  };
  EXPECT_EQ(rate_at(300), 0);
  EXPECT_NEAR(rate_at(330), 250, 10);
  EXPECT_NEAR(rate_at(405), 875, 10);
  EXPECT_NEAR(rate_at(600), 1000, 10);
  EXPECT_NEAR(rate_at(660), 500, 10);
  EXPECT_EQ(rate_at(720), 0);
}

TEST(World, AGapLoadsTheSiteButIsNeitherSampledNorScored) {
  const Site site = test_site(1);
  const History history = history_of_rates({20, std::nullopt, 20}, 60);
  World world(site, history, all_of_history(history), {});
  world.apply(order_replicas({4}));

  EXPECT_NE(world.observe_at(65).tenants[0].sample, nullptr);
  EXPECT_EQ(world.observe_at(100).tenants[0].sample, nullptr);
  const Recording recording = std::move(world).finish();
  EXPECT_EQ(recording.tenants[0][1].requests.offered, 0);
  EXPECT_NEAR(recording.site[1].joules, (50 + 2 * 25) * 60, 400);
}

TEST(World, TheHpaStartsSettledAndFollowsAStep) {
  const Site site = test_site(4);
  const History history = history_of_rates({18, 18, 48}, 600);
  World world(site, history, {.warm_up = 600, .start = 600, .end = 1800}, {});
  HpaSpec spec{.max_replicas = 16};
  spec.metrics.front().target = 50;
  world.apply({.tenants = {ScaleOrder::for_hpa(spec)}});

  EXPECT_EQ(world.observe_at(600).tenants[0].ready, 4);  // 1.8 cores at half a core each
  EXPECT_NEAR(world.observe_at(1790).tenants[0].ready, 10, 1);
}

TEST(World, EveryPolicyAndWindowMeetsTheSameRequests) {
  const History history = history_of_rates({5, 9, 2}, 90, 2);
  const Recording alone = run_with_replicas(test_site(1), history, {1});
  const Site shared = test_site(2, {test_tenant("other"), test_tenant()});
  World later(shared, history, {.warm_up = 120, .start = 120, .end = 270}, {});
  later.apply(order_replicas({1, 3}));
  const Recording recording = std::move(later).finish();

  for (std::size_t minute = 0; minute < recording.minutes(); ++minute) {
    EXPECT_EQ(recording.tenants[1][minute].requests.offered,
              alone.tenants[0][minute + 2].requests.offered);
  }
  EXPECT_NE(all_requests(recording, 0).offered, all_requests(recording, 1).offered);
}

TEST(KeptTenant, HasTheHigherOfTodaysMinimumAndTheSiteFiles) {
  for (const auto& [today, asked] : {std::pair(3, 1), {1, 3}}) {
    Site site = test_site(1);
    site.tenants[0].scale = keep_scaling;
    site.tenants[0].hpa_min_replicas = today;
    site.tenants[0].min_replicas = asked;
    const History history = history_of_rates({0.1}, hour_s);
    World world(site, history, all_of_history(history), {});
    world.apply({.tenants = {{.kind = ScaleOrder::Kind::as_it_was}}});
    EXPECT_EQ(world.observe_at(hour_s / 2).tenants[0].ready, 3);
  }
}

}  // namespace
}  // namespace edgewise
