#include "policy/agents/agent.h"

#include <gmock/gmock.h>

#include <cmath>

#include "learning/learner.h"
#include "model/errors.h"
#include "policy/agents/environment.h"
#include "policy/controller.h"
#include "support/agents.h"

namespace edgewise {
namespace {

TEST(PapersReward, PaysForBeingSlowUpToTheSlo) {
  const Tenant tenant = test_tenant();  // 1 s, and a timeout of 5 s
  const auto at = [&](Seconds latency_s, double lost) {
    return paper_reward(tenant, {.lost = lost, .timed = 2, .latency_sum_s = 2 * latency_s});
  };
  EXPECT_EQ(at(0.25, 0), 0.25);
  EXPECT_EQ(at(1, 0), 1);
  EXPECT_EQ(at(1.5, 0), -0.5);
  EXPECT_EQ(at(0.25, 1), -0.75);
  EXPECT_EQ(paper_reward(tenant, {.lost = 3}), -5);
  EXPECT_EQ(paper_reward(tenant, {}), std::nullopt);
}

TEST(PapersActions, MoveTheTargetByTwentiesAndStopAtTheEnds) {
  const Tenant tenant = test_tenant();
  const AgentDesign design = design_agent(DemandOnly::shared(), Reward::paper);
  Steering steering(tenant, design);
  std::vector<std::int64_t> targets;
  for (const int action : {4, 5, 8, 3, 0, 7, 2}) {
    steering.act(action);
    targets.push_back(steering.hpa().metrics.front().target);
  }
  EXPECT_THAT(targets, testing::ElementsAre(50, 70, 90, 70, 10, 70, 30));
  EXPECT_EQ(steering.hpa().behavior->down.window_s, 60);
}

TEST(PapersState, SumsAMinuteOnceAndPassesOverOneWithNoMetrics) {
  const Tenant tenant = test_tenant();
  const AgentDesign design{.hpas = design_agent(DemandOnly::shared(), Reward::paper).hpas,
                           .first_hpa = 2,
                           .peak_rate = 20,
                           .peak_pods = 4};
  Steering steering(tenant, design);
  constexpr UnixTime six_o_clock = 6 * hour_s;
  EXPECT_FALSE(steering.watch({}, six_o_clock - 120));
  EXPECT_FALSE(steering.watch({}, six_o_clock - 60));

  TenantSample sample{
      .end = 30, .length_s = 30, .arrivals = 100, .mean_latency_s = 0.2, .pod_cores = {0.25, 0.75}};
  const TenantObservation observation{.sample = &sample, .replicas = 3, .ready = 2};
  EXPECT_FALSE(steering.watch(observation, six_o_clock - 30));
  EXPECT_FALSE(steering.watch(observation, six_o_clock - 15));
  sample = {.end = 60,
            .length_s = 30,
            .arrivals = 500,
            .lost = 200,
            .mean_latency_s = 0.6,
            .pod_cores = {1, 1}};
  ASSERT_TRUE(steering.watch(observation, six_o_clock));
  const std::vector<float> expected{0.5, 0.75, 0.75, 1, 0.5, 0.75, 0.5, 2.0F / 3, 0.5, 0, 1};
  EXPECT_THAT(steering.state(), testing::Pointwise(testing::FloatNear(1e-6F), expected));
}

TEST(CostReward, ChargesForPodsAndForMissesInBudgets) {
  const CostReward cost(DemandOnly::shared());
  const AgentMinute minute{.length_s = 60, .arrivals = 60, .pod_s = 60};
  AgentMinute wasteful = minute;
  wasteful.pod_s = 120;
  // The mean rate is 4 a second, which one pod serves, and the SLO allows 1% of it to be late.
  AgentMinute slow = minute;
  slow.late = 2 * 2.4;
  EXPECT_NEAR(cost.of(minute, 0.5), 0, 1e-9);
  EXPECT_NEAR(cost.of(wasteful, 0.5), -1, 1e-9);
  EXPECT_NEAR(cost.of(slow, 0.5), -1, 1e-9);
}

// What is trained on is what runs: the scaler, in a world of its own, takes the same actions.
TEST(Agent, ActsAsAScalerJustAsItDoesInItsEnvironment) {
  const DemandOnly& past = DemandOnly::shared();
  for (const Reward reward : {Reward::paper, Reward::cost}) {
    const AgentDesign design = design_agent(past, reward);
    AgentEnvironment environment(past, design, 1);
    learning::Network network = restless_network(learning::Algorithm::ppo, environment.spaces());
    std::vector<std::int64_t> trained;
    for (bool goes_on = true; goes_on;) {
      goes_on = environment.step(network.best_action(environment.state())).ending ==
                learning::Ending::none;
      trained.push_back(design.hpas[environment.chosen()].metrics.front().target);
    }

    WorldOptions options{.seed = learning::Random(1)()};
    options.fluid = std::span(&past.steady_load(), reward == Reward::cost ? 1 : 0);
    World world(past.site(), past.history(), all_of_history(past.history()), options);
    Controller controller(
        past.site(),
        policy_with_scalers(past.site(), {restless_agent(learning::Algorithm::ppo, reward)}));
    std::vector<std::int64_t> ran;
    for (int look = 0; ran.size() < trained.size(); ++look) {
      const Seconds now = look == 0 ? 0 : 15 * look + 5;
      const Decision& decision = controller.step(world.observe_at(now), now);
      if (look > 0 && look % 4 == 0) {
        ran.push_back(decision.tenants[0].hpa->metrics.front().target);
      }
      world.apply(decision);
    }
    EXPECT_EQ(ran, trained);
    EXPECT_EQ(trained.size(), 88);
    EXPECT_NE(std::ranges::min(trained), std::ranges::max(trained));
  }
}

TEST(Agent, NamesTheSettingThatIsDamaged) {
  const Site site = test_site(1);
  const Choice sound = restless_agent(learning::Algorithm::dqn, Reward::cost);
  for (const char* key : {"version", "hpas", "first_hpa", "usual_rates", "weights"}) {
    Choice damaged = sound;
    damaged.settings[key] = 99;
    EXPECT_THAT([&] { const Controller controller(site, policy_with_scalers(site, {damaged})); },
                testing::ThrowsMessage<ValueError>(testing::HasSubstr(key)));
  }
}

}  // namespace
}  // namespace edgewise
