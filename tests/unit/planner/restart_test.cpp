// Every method of the registry, fitted as `plan` fits it, is stopped and restarted as it runs.
#include <gtest/gtest.h>

#include "planner/replay/trials.h"
#include "policy/controller.h"
#include "policy/registry.h"
#include "policy/scale/hpa.h"
#include "support/agents.h"
#include "world/world.h"

namespace edgewise {
namespace {

std::string text_of(const Decision& decision) {
  std::string text(decision.power.reason);
  for (const ServerOrder& order : decision.power.orders) {
    text.append(order.action == ServerOrder::Action::start ? " start " : " drain ")
        .append(std::to_string(order.server));
  }
  for (const ScaleOrder& order : decision.tenants) {
    const std::int64_t target = order.hpa ? order.hpa->metrics.front().target : 0;
    text += Json{order.reason, order.least, order.most, target}.dump();
  }
  for (const MoveOrder& move : decision.moves) {
    text += Json{move.workload, move.count, move.evictions}.dump();
  }
  return text;
}

class Restart : public testing::Test {
 protected:
  Policy policy_of(const ScalingMethod& method) const {
    const std::string name(method.name);
    Policy policy = policy_with_scalers(site, {{name}, {name}});
    if (method.site_fitting != &independent_scalers) {
      policy.cpu_requests = {100, 100};
      policy = method.site_fitting->refitted(past_of(policy), policy);
    } else if (method.only_when_named) {
      using enum learning::Algorithm;
      const std::map<std::string, learning::Algorithm> agents{
          {"dqn", dqn}, {"a2c", a2c}, {"ppo", ppo}};
      policy.scale = {restless_agent(agents.at(name), Reward::cost),
                      restless_agent(agents.at(name), Reward::paper)};
    } else if (method.fit != nullptr) {
      const TenantTrials alone(site, history, 0, 1);
      policy.scale.assign(2, {name, method.fit(alone, {.fidelity = Fidelity::fast})});
    }
    return policy;
  }

  SiteTrials past_of(const Policy& policy) const { return {trials, policy, replicas}; }

  // With `restarts`, every seventh decision comes from a new controller.
  std::vector<std::string> decisions_of(const Policy& policy, bool restarts) const {
    const Site planned = with_cpu_requests(site, policy);
    World world(planned, surprise, all_of_history(surprise), {.fluid = trials.steady_loads()});
    auto controller = std::make_unique<Controller>(planned, policy);
    std::vector<std::string> decisions;
    for (int step = 0; 15 * step < surprise.length_s; ++step) {
      if (restarts && step % 7 == 0) {
        const Json state = Json::parse(controller->state().dump());
        controller = std::make_unique<Controller>(planned, policy, state);
      }
      const Decision& decision = controller->step(world.observe_at(15 * step), 15 * step);
      decisions.push_back(text_of(decision));
      world.apply(decision);
    }
    return decisions;
  }

  // Gives all the decisions as one text.
  std::string expect_no_change(const Policy& policy) const {
    const std::vector<std::string> decisions = decisions_of(policy, false);
    EXPECT_EQ(decisions_of(policy, true), decisions)
        << policy.scale[0].method << ", " << policy.share.method << ", " << policy.power.method;
    return Json(decisions).dump();
  }

  Site site = test_site(4, {test_tenant("shop"), test_tenant("mail")});
  History history = history_of_rates({2, 12, 2, 2, 7, 2, 12, 2, 2, 7, 2, 2}, 900, 2);
  History surprise = history_of_rates({2, 2, 70, 2, 2, 2, 2, 2, 2, 20}, 300, 2);
  Trials trials{site, history, steady_loads_of(site, 1), 1};
  ReplicasByTenant replicas = std::make_shared<const std::vector<std::vector<int>>>(
      trials.replicas_under(current_policy(site)));
};

TEST_F(Restart, ChangesNoDecisionOfAScaler) {
  for (const ScalingMethod& method : scaling_methods()) {
    expect_no_change(policy_of(method));
  }
}

TEST_F(Restart, ChangesNoDecisionOfASharer) {
  Policy policy = policy_of(method_named(scaling_methods(), "kpa"));
  for (const SharingMethod& method : sharing_methods()) {
    policy.share = {std::string(method.name), method.fit(past_of(policy))};
    EXPECT_EQ(expect_no_change(policy).find("its share") == std::string::npos,
              method.name == "preemptive");
  }
}

TEST_F(Restart, ChangesNoDecisionOfANodeScaler) {
  site.max_power_cycles_per_day = 2;
  for (const char* scaler : {"hpa", "per-server"}) {
    for (const PowerMethod& method : power_methods()) {
      Policy policy = policy_of(method_named(scaling_methods(), scaler));
      policy.power = {std::string(method.name), method.fit(past_of(policy), Effort::rough)};
      EXPECT_EQ(expect_no_change(policy).find(" drain ") == std::string::npos,
                method.name == "always-on");
    }
  }
}

}  // namespace
}  // namespace edgewise
