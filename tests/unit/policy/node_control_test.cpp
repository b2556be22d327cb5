// Single steps on observations that no simulated cluster gives.

#include <gmock/gmock.h>

#include "policy/controller.h"
#include "policy/scale/static.h"
#include "support/sites.h"
#include "world/world.h"

namespace edgewise {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using Stage = PowerMark::Stage;

// Three servers, of which the first has the tenant's one pod, and none is spare for a day.
class OneStep : public testing::Test {
 protected:
  OneStep() {
    policy.power = {"reactive",
                    {{"headroom_servers", 0}, {"delay_s", day_s}, {"thrift", "per-core"}}};
    world.apply({.tenants = {{ScaleOrder::Kind::count, 1, 1}}});
    seen = world.observe_at(now);
    nodes.assign(seen.nodes.begin(), seen.nodes.end());
  }

  void switch_off(std::size_t node) {
    nodes[node].mark = {.stage = Stage::off, .since = 0, .stopped_at = 0};
    nodes[node].is_ready = false;
    nodes[node].is_cordoned = true;
  }

  const Decision& step() {
    seen.nodes = nodes;
    return controller.emplace(site, policy).step(seen, now);
  }

  static constexpr Seconds now = hour_s;
  Site site = test_site(3);
  Policy policy = policy_with_scalers(site, {static_choice(1)});
  History history = history_of_rates({1}, 2 * hour_s);
  World world{site, history, all_of_history(history), {}};
  Observation seen;
  std::vector<NodeObservation> nodes;
  std::optional<Controller> controller;
};

TEST_F(OneStep, SaysWhatToDoAboutADaemonSetThatWaitsForANodeThatIsOff) {
  switch_off(2);
  nodes[2].waiting_daemon_set = "kube-system/agent";
  const Decision& decision = step();
  EXPECT_THAT(decision.problems,
              Contains(AllOf(Field(&Notice::code, "DaemonSetWaits"),
                             Field(&Notice::message, HasSubstr("raise its maxUnavailable")))));
  EXPECT_THAT(decision.nodes, IsEmpty());
}

TEST_F(OneStep, LabelsANodeThatAnEarlierReleaseSwitchedOff) {
  switch_off(2);
  nodes[2].counts_as_disrupted = true;
  EXPECT_THAT(step().nodes, ElementsAre(AllOf(Field(&NodeOrder::mark, nodes[2].mark),
                                              Field(&NodeOrder::hook, Hook::none))));
}

TEST_F(OneStep, StartsANodeThatIsOffAndHasLeftThePlan) {
  nodes.push_back({.name = "forgotten"});
  switch_off(3);
  EXPECT_THAT(step().nodes,
              ElementsAre(AllOf(Field(&NodeOrder::node, 3), Field(&NodeOrder::hook, Hook::start))));
}

TEST_F(OneStep, ACopyThatStopsCallsOffADrainUnlessThatIsMovingIt) {
  nodes[1].why_it_stays_on = "a reason that will have been freed by then";
  step();
  nodes[2].mark = {.stage = Stage::draining, .since = now};
  nodes[2].is_cordoned = true;
  const Decision* last = controller->let_go(seen, now);
  ASSERT_NE(last, nullptr);
  EXPECT_THAT(last->nodes, ElementsAre(Field(&NodeOrder::mark, PowerMark())));
  EXPECT_THAT(last->servers, IsEmpty());

  nodes[2].runs_this_copy = true;
  EXPECT_EQ(controller->let_go(seen, now), nullptr);
}

}  // namespace
}  // namespace edgewise
