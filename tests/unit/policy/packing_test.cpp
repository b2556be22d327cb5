// Which server a node scaler empties where memory is short, and how room is made for its pods.
#include <gmock/gmock.h>

#include "policy/controller.h"
#include "policy/scale/hpa.h"
#include "policy/scale/static.h"
#include "support/sites.h"
#include "world/world.h"

namespace edgewise {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

struct Placed {
  const char* name;
  int gib;
  std::size_t server;
};

// Three servers of 12 GiB, and tenants of one pod each.
class Packing : public testing::Test {
 protected:
  // Each pod is put on its server by cordoning the others, and then the controller takes over. It
  // is restarted at every step, as if it had died.
  void run(const std::vector<Placed>& pods, const Json& likely_pods = {}, double headroom = 0) {
    Site site = test_site(3, {});
    for (Server& server : site.servers) {
      server.capacity.memory = Bytes{12} << 30;
    }
    for (const Placed& pod : pods) {
      site.tenants.push_back(test_tenant(pod.name));
      site.tenants.back().pod = {.cpu_request = 10, .memory = Bytes{pod.gib} << 30};
    }
    Policy policy = policy_with_scalers(site, std::vector(pods.size(), scale));
    policy.power = {"reactive",
                    {{"headroom_servers", headroom},
                     {"delay_s", 120},
                     {"thrift", "per-core"},
                     {"likely_pods", likely_pods}}};
    const History history = history_of_rates({0.5}, hour_s, pods.size());
    World world(site, history, all_of_history(history), {.keeps_events = true});
    place(pods, world);
    Json state;
    for (int step = 1; 15 * step < history.length_s; ++step) {
      Controller controller(site, policy, state);
      const Decision& decision = controller.step(world.observe_at(15 * step), 15 * step);
      drains += static_cast<int>(std::ranges::count(
          decision.power.orders, ServerOrder::Action::drain, &ServerOrder::action));
      for (const MoveOrder& move : decision.moves) {
        evictions += static_cast<int>(move.evictions.size());
      }
      world.apply(decision);
      state = controller.state();
    }
    take_results(site, std::move(world).finish());
  }

  static void place(const std::vector<Placed>& pods, World& world) {
    Decision decision;
    const auto open_only = [&](std::optional<std::size_t> open) {
      decision.nodes.clear();
      for (std::size_t node = 0; node < 3; ++node) {
        const bool is_open = node == open.value_or(node);
        decision.nodes.push_back(
            {node,
             {.stage = is_open ? PowerMark::Stage::on : PowerMark::Stage::draining,
              .wake = {WakeTest::Result::passed}}});
      }
      world.apply(decision);
    };
    for (const Placed& pod : pods) {
      decision.tenants.push_back({ScaleOrder::Kind::count, 1, 1});
      open_only(pod.server);
    }
    open_only(std::nullopt);
  }

  void take_results(const Site& site, const Recording& recording) {
    off.clear();
    moved.clear();
    for (const ServerEvent& event : recording.server_events) {
      EXPECT_NE(event.state, ServerState::booting);
      if (event.state == ServerState::off) {
        off.push_back(event.server);
      }
    }
    for (const PodLife& pod : recording.pods) {
      EXPECT_EQ(pod.placed, pod.created);
      if (pod.created > 0) {
        moved.push_back(site.tenants[pod.tenant].name);
      }
    }
    for (const std::vector<TenantMinute>& minutes : recording.tenants) {
      EXPECT_TRUE(std::ranges::all_of(
          minutes, [](const TenantMinute& minute) { return minute.requests.lost == 0; }));
    }
  }

  Choice scale = static_choice(1);
  std::vector<std::size_t> off;
  std::vector<std::string> moved;
  int drains = 0;
  int evictions = 0;
};

// The third server is the emptiest, but once its pod had moved there would be no room left to roll
// out one of 5 GiB.
TEST_F(Packing, EmptiesTheServerWhosePodsFitElsewhere) {
  run({{"a", 5, 0}, {"b", 2, 0}, {"c", 5, 1}, {"d", 5, 1}, {"e", 2, 2}});
  EXPECT_THAT(off, ElementsAre(1));
  EXPECT_THAT(moved, ElementsAre("c", "d"));
}

// Whichever server were emptied as the pods lie, the largest would have no room for a rollout.
TEST_F(Packing, MovesAPodThatIsInTheWayFirst) {
  run({{"large", 6, 0}, {"in-the-way", 4, 0}, {"a", 1, 1}, {"b", 1, 1}, {"leaver", 5, 2}});
  EXPECT_THAT(off, ElementsAre(2));
  EXPECT_THAT(moved, ElementsAre("in-the-way", "leaver"));
}

// An HPA with no behaviour brings the extra pod back, which may take the room that was just made.
TEST_F(Packing, MovesNoMoreThanOnePodADrainUnderAPlainHpa) {
  scale = {"hpa", hpa_settings(10'000, 1, std::nullopt)};
  run({{"large", 6, 0}, {"in-the-way", 4, 0}, {"a", 1, 1}, {"b", 1, 1}, {"leaver", 5, 2}});
  EXPECT_GE(drains, 1);
  EXPECT_GE(evictions, 1);
  EXPECT_LE(evictions, drains + static_cast<int>(off.size()));
}

TEST_F(Packing, KeepsHeadroomOnlyForPodsThatAreLikelyToCome) {
  const std::vector<Placed> pods{{"large", 6, 0}, {"a", 2, 1}, {"b", 2, 2}};
  run(pods, {}, 1.5);
  EXPECT_THAT(off, IsEmpty());
  run(pods, {{"large", 0}, {"a", 1}, {"b", 0}}, 1.5);
  EXPECT_EQ(off.size(), 1);
}

}  // namespace
}  // namespace edgewise
