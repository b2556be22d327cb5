#include "policy/controller.h"

#include <gmock/gmock.h>

#include "policy/ladder.h"
#include "policy/registry.h"
#include "policy/scale/hpa.h"
#include "policy/scale/static.h"
#include "support/agents.h"
#include "support/worlds.h"

namespace edgewise {
namespace {

// Every decision of a run, as text. With `restarts`, each comes from a new controller.
std::string decisions_of(const Policy& policy, bool restarts) {
  const Site site = test_site(4);
  const History history = history_of_rates({5, 60, 5, 5, 30, 5}, 900);
  World world(site, history, all_of_history(history), {});
  auto controller = std::make_unique<Controller>(site, policy);
  std::string text;
  for (int step = 0; 15 * step < history.length_s; ++step) {
    if (restarts) {
      controller =
          std::make_unique<Controller>(site, policy, Json::parse(controller->state().dump()));
    }
    const Decision& decision = controller->step(world.observe_at(15 * step), 15 * step);
    text.append(decision.tenants[0].reason).append(decision.power.reason);
    for (const ServerOrder& order : decision.power.orders) {
      text.append(order.action == ServerOrder::Action::start ? " start " : " drain ")
          .append(std::to_string(order.server));
    }
    world.apply(decision);
  }
  return text;
}

TEST(Controller, ARestartFromSavedStateChangesNoDecision) {
  const Json hpa = hpa_settings(50, 1, HpaBehavior{});
  const std::map<std::string_view, Json> settings = {
      {"static", static_choice(3).settings},
      {"hpa", hpa},
      {"tuned-hpa", hpa},
      {"dqn", restless_agent(learning::Algorithm::dqn, Reward::cost).settings},
      {"a2c", restless_agent(learning::Algorithm::a2c, Reward::paper).settings},
      {"ppo", restless_agent(learning::Algorithm::ppo, Reward::cost).settings},
      {"always-on", Json::object()},
      {"reactive", {{"headroom_servers", 0.5}, {"delay_s", 300}, {"thrift", "per-core"}}}};
  for (const ScalingMethod& scaling : scaling_methods()) {
    for (const PowerMethod& power : power_methods()) {
      Policy policy = policy_with_scalers(test_site(4),
                                          {{std::string(scaling.name), settings.at(scaling.name)}});
      policy.power = {std::string(power.name), settings.at(power.name)};
      const std::string decisions = decisions_of(policy, false);
      EXPECT_EQ(decisions_of(policy, true), decisions) << scaling.name << ", " << power.name;
      EXPECT_EQ(decisions.find(" drain ") != std::string::npos, power.name == "reactive");
    }
  }
}

TEST(Controller, NamesThePlaceOfSettingsThatItCannotUse) {
  const Site site = test_site(1);
  const Policy policy = policy_with_scalers(site, {{"hpa", hpa_settings(0, 1, std::nullopt)}});
  EXPECT_THAT(
      [&] { const Controller controller(site, policy); },
      testing::ThrowsMessage<ValueError>(testing::HasSubstr("tenants.shop: target_percent")));
}

TEST(Ladder, FindsTheFirstPassingRungFromAnyGuess) {
  for (int count = 0; count < 12; ++count) {
    for (int answer = 0; answer <= count; ++answer) {
      for (int guess = -1; guess <= count; ++guess) {
        int tests = 0;
        const auto passes = [&](int rung) {
          EXPECT_TRUE(rung >= 0 && rung < count);
          ++tests;
          return rung >= answer;
        };
        EXPECT_EQ(first_passing(count, guess, passes), answer);
        EXPECT_LE(tests, guess == answer ? 2 : 7);
      }
    }
  }
}

TEST(SiteKnobs, AreJudgedByWhatTheyAddNotByAFixedLimit) {
  const auto spending = [](double spent) { return SiteTrial{.tenants = {{.spent = spent}}}; };
  EXPECT_TRUE(adds_little(spending(0.1), spending(0.7)));
  EXPECT_FALSE(adds_little(spending(0.1), spending(0.8)));
  EXPECT_TRUE(adds_little(spending(0.8), spending(0.9)));
  EXPECT_FALSE(adds_little(spending(0.95), spending(1.05)));
}

}  // namespace
}  // namespace edgewise
