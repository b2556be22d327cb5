#include "policy/controller_state.h"

#include <gmock/gmock.h>

#include <fstream>

#include "model/errors.h"
#include "policy/controller.h"
#include "policy/forecast/feature_tracker.h"
#include "support/sites.h"

namespace edgewise {
namespace {

// The site and the plan under which the first release wrote released_state.json.
class ReleasedState : public testing::Test {
 protected:
  ReleasedState() {
    site.servers[2].name = "node-2";
    policy.power = {"reactive", {{"headroom_servers", 0}, {"delay_s", 2}, {"thrift", "per-core"}}};
  }

  const Json feedback = {{"requests", 1e9}, {"unavoidable", {{"late", 0}, {"lost", 0}}}};
  const Json released = Json::parse(std::ifstream(
      EDGEWISE_SOURCE_DIR "/tests/data/released/controller-state.json"))["controller"];
  Site site = test_site(3);
  Policy policy = policy_with_scalers(site, {{"kpa",
                                              {{"min_replicas", 1},
                                               {"first_replicas", 1},
                                               {"hold_s", 0},
                                               {"feedback", feedback},
                                               {"rate_per_pod", 10},
                                               {"window_s", 2},
                                               {"panic_ratio", 2}}}});
};

TEST_F(ReleasedState, IsTakenOverWhole) {
  const Json state = Controller(site, policy, released).state();
  EXPECT_EQ(state["tenants"], released["tenants"]);
  EXPECT_EQ(state["power"]["needed"], released["power"]["needed"]);
  EXPECT_EQ(state["nodes"]["boots"], released["power"]["boots"]);
}

TEST_F(ReleasedState, GivesItsBootsAndBudgetToAPlanWithOtherMethods) {
  policy.scale = {{"per-server", {{"pods_per_core", 1}}}};
  policy.power.settings["feedback"] = {{"shop", feedback}};
  const Json carried = carried_over(released, Controller(site, policy).state(), 1000);
  const Json state = Controller(site, policy, carried).state();

  const Json& budget = state["power"]["feedback"]["shop"];
  EXPECT_EQ(budget["late"], released["tenants"]["shop"]["feedback"]["late"]);
  EXPECT_EQ(budget["seen_until"], 0);
  ASSERT_EQ(state["nodes"]["boots"].size(), 1);
  EXPECT_NEAR(state["nodes"]["boots"][0]["time"].get<double>(), 1000 - 21.6, 0.1);
}

TEST(ANewPlan, KeepsWhicheverForecastKnowsMore) {
  const auto state_until = [](Seconds end) {
    FeatureTracker memory({});
    memory.add(end, 15, 1);
    return Json{{"version", controller_state_version},
                {"checks", {{"shop", {}}}},
                {"tenants", {{"shop", {{"own", {{"memory", memory.state()}}}}}}},
                {"power", {{"memory", memory.state()}}}};
  };
  EXPECT_EQ(carried_over(state_until(900), state_until(300), 0), state_until(900));
  EXPECT_EQ(carried_over(state_until(300), state_until(900), 0), state_until(900));
}

TEST(ALaterReleasesState, IsRefused) {
  EXPECT_THROW(upgraded_state({{"version", controller_state_version + 1}}), ValueError);
}

}  // namespace
}  // namespace edgewise
