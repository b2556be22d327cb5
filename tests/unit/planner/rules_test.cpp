// Whole replays under a node scaler, checked against the cluster's rules from their events alone.
#include <gmock/gmock.h>

#include "model/scheduling/fit.h"
#include "planner/replay/replay.h"
#include "policy/scale/hpa.h"
#include "policy/scale/static.h"
#include "support/sites.h"

namespace edgewise {
namespace {

using testing::ElementsAre;

Recording replay_switching(const Site& site, const History& history,
                           const std::vector<Choice>& scale) {
  Policy policy = policy_with_scalers(site, scale);
  policy.power = {"reactive", {{"headroom_servers", 0}, {"delay_s", 120}, {"thrift", "per-core"}}};
  return replay(site, history, all_of_history(history), policy, {.keeps_events = true});
}

// Of the first tenant's pods that are placed and not stopped.
std::vector<int> pods_at(Seconds time, const Site& site, const Recording& recording) {
  std::vector<int> pods(site.servers.size());
  for (const PodLife& pod : recording.pods) {
    pods[pod.server] += pod.tenant == 0 && pod.placed <= time && time < pod.stopped ? 1 : 0;
  }
  return pods;
}

int total_of(const std::vector<int>& pods) {
  return std::reduce(pods.begin(), pods.end());
}

int servers_on_at_the_end(const Recording& recording) {
  return static_cast<int>(std::lround(recording.site.back().server_s / minute_s));
}

TEST(Rules, PodsThatMayNotShareAServerKeepOneOnEach) {
  Site site = test_site(5);
  site.tenants[0].anti_affinity = {{hostname_key, {"shop"}}};
  const Recording recording =
      replay_switching(site, history_of_rates({1}, 2 * hour_s), {static_choice(3)});
  EXPECT_EQ(servers_on_at_the_end(recording), 3);
  for (const PodLife& pod : recording.pods) {
    EXPECT_EQ(std::ranges::max(pods_at(pod.placed, site, recording)), 1);
  }
}

TEST(Rules, AHardSpreadKeepsServersOnUntilItHonoursTaints) {
  Site site = test_site(4);
  site.tenants[0].topology_spread = {{.pods = {hostname_key, {"shop"}}}};
  const History history = history_of_rates({1}, 2 * hour_s);
  EXPECT_EQ(servers_on_at_the_end(replay_switching(site, history, {static_choice(3)})), 3);
  site.tenants[0].topology_spread[0].honors_taints = true;
  EXPECT_EQ(servers_on_at_the_end(replay_switching(site, history, {static_choice(3)})), 1);
}

TEST(Rules, APendingPodStartsOnlyAServerInTheZoneThatItNeeds) {
  Site site = test_site(6);
  for (std::size_t server = 0; server < 6; ++server) {
    site.servers[server].labels = {{"zone", server < 5 ? "a" : "b"}};
    site.servers[server].group = site.servers[server].labels["zone"];
  }
  site.tenants[0].topology_spread = {{.pods = {"zone", {"shop"}}}};
  const Recording recording = replay_switching(site, history_of_rates({1, 12}, hour_s),
                                               {{"hpa", hpa_settings(70, 1, std::nullopt)}});
  EXPECT_EQ(pods_at(2 * hour_s - 1, site, recording).back(), 1);
  EXPECT_EQ(servers_on_at_the_end(recording), 2);
  EXPECT_EQ(std::ranges::count(recording.server_events, ServerState::booting, &ServerEvent::state),
            1);
}

TEST(Rules, WithoutASurgeThereIsNeverAnExtraPodAndAlwaysAReadyOne) {
  Site site = test_site(3);
  site.tenants[0].drain = Drain::evict;
  const Recording recording =
      replay_switching(site, history_of_rates({1}, 2 * hour_s), {static_choice(3)});
  EXPECT_EQ(servers_on_at_the_end(recording), 1);
  for (const PodLife& pod : recording.pods) {
    EXPECT_EQ(total_of(pods_at(pod.placed, site, recording)), 3);
    EXPECT_GE(std::ranges::count_if(recording.pods,
                                    [&](const PodLife& other) {
                                      return other.ready <= pod.placed &&
                                             pod.placed < other.stopped;
                                    }),
              2);
  }
}

TEST(Rules, AnOnlyPodKeepsItsServerOnUnlessItMayBeInterrupted) {
  Site site = test_site(2, {test_tenant("shop"), test_tenant("mail")});
  const auto servers_on_with = [&](Drain drain) {
    site.tenants[0].drain = site.tenants[1].drain = drain;
    return servers_on_at_the_end(replay_switching(site, history_of_rates({1}, hour_s, 2),
                                                  {static_choice(1), static_choice(1)}));
  };
  EXPECT_EQ(servers_on_with(Drain::forbidden), 2);
  EXPECT_EQ(servers_on_with(Drain::evict), 2);
  EXPECT_EQ(servers_on_with(Drain::interrupt), 1);
}

TEST(Rules, AKeptTenantHasTheCountsThatItReallyHad) {
  const Site site = test_site(3);
  History history = history_of_rates({1, 1, 0, 1}, hour_s);
  history.replicas.emplace(0, history_of_rates({2, 7, 0, 3}, hour_s).demand.front());
  const Recording recording = replay_switching(site, history, {{keep_scaling}});
  std::vector<int> counts;
  for (const double hour : {0.5, 1.5, 2.5, 3.5}) {
    counts.push_back(total_of(pods_at(hour * hour_s, site, recording)));
  }
  EXPECT_THAT(counts, ElementsAre(2, 7, 0, 3));
}

}  // namespace
}  // namespace edgewise
