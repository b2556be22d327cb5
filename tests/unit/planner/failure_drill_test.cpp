#include "planner/evaluate/failure_drill.h"

#include <gmock/gmock.h>

#include "planner/replay/checkpointed_replay.h"
#include "policy/scale/static.h"
#include "support/sites.h"

namespace edgewise {
namespace {

std::vector<FailureCost> drill(const Scenario& scenario, const Policy& policy) {
  CheckpointedReplay replay(scenario.site, scenario.history, scenario.held_out, policy,
                            {.keeps_events = true});
  return drill_failures(scenario, replay);
}

Scenario scenario_of(Site site, const std::vector<std::optional<double>>& hourly_rates) {
  Scenario scenario{.site = std::move(site)};
  scenario.history = history_of_rates(hourly_rates, hour_s, scenario.site.tenants.size());
  scenario.held_out = {.start = hour_s, .end = scenario.history.length_s};
  return scenario;
}

// Kubernetes notices after 50 s, and replaces pods 300 s later. They start in 20 s.
TEST(FailureDrill, ATenantWithAPodElsewhereIsDownUntilTheFailureIsNoticed) {
  const Scenario scenario =
      scenario_of(test_site(2, {test_tenant("pair"), test_tenant("single")}), {2, 2, 4, 2, 2});
  const FailureCost worst =
      drill(scenario, policy_with_scalers(scenario.site, {static_choice(2), static_choice(1)}))[0];

  EXPECT_EQ(worst.outages[0].down_s, 50);
  EXPECT_EQ(worst.outages[0].short_s, 370);
  EXPECT_NEAR(worst.outages[0].lost, 4 / 2.0 * 50, 30);
  EXPECT_EQ(worst.outages[1].down_s, 370);
  EXPECT_NEAR(worst.outages[1].lost, 4 * 370, 120);
}

TEST(FailureDrill, ALightTenantThatIsSlowToStartIsFoundOnAServerOfItsOwn) {
  Site site = test_site(3, {test_tenant("heavy"), test_tenant("middling"), test_tenant("slow")});
  site.tenants[1].service.cpu_per_request_s = 0.05;
  site.tenants[2].service = {
      .cpu_per_request_s = 0.001, .startup_min_s = 600, .startup_max_s = 600};
  const Scenario scenario = scenario_of(site, {2, 2, 2, 2});
  const std::vector one_each(3, static_choice(1));
  EXPECT_EQ(drill(scenario, policy_with_scalers(site, one_each))[0].outages[2].down_s, 350 + 600);
}

TEST(FailureDrill, TheWorstTimeIsWhenAllPodsAreOnTheOnlyServer) {
  Scenario scenario = scenario_of(test_site(3), {2, 2, 2, 2, 50, 52, 50});
  scenario.site.tenants[0].min_replicas = 2;
  Policy policy = current_policy(scenario.site);
  policy.power = {"reactive",
                  {{"headroom_servers", 0.25}, {"delay_s", 300}, {"thrift", "per-core"}}};
  const std::vector<FailureCost> failures = drill(scenario, policy);

  ASSERT_EQ(failures.size(), 2);
  EXPECT_EQ(failures[0].when, FailureCost::When::fewest_servers);
  EXPECT_EQ(failures[0].servers_on, 1);
  EXPECT_NEAR(failures[0].outages[0].down_s, 370, 30);
  EXPECT_EQ(failures[1].servers_on, 3);
  EXPECT_LT(failures[1].outages[0].down_s, failures[0].outages[0].down_s);
}

}  // namespace
}  // namespace edgewise
