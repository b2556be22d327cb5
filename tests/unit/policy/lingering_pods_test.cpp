// An HPA with no `behavior` has brought a drain's extra pod back, as the real one does.

#include <gmock/gmock.h>

#include "policy/controller.h"
#include "support/worlds.h"

namespace edgewise {
namespace {

// Three pods are left on one server of four, which is enough headroom. Four are too many.
class AfterASurge : public testing::Test {
 protected:
  bool starts_the_server_again(double cores_a_pod, Seconds off_for_s) {
    const Seconds now = hour_s;
    Policy policy = current_policy(site);
    policy.power = {"reactive",
                    {{"headroom_servers", 0.25}, {"delay_s", 300}, {"thrift", "per-core"}}};
    const History history = history_of_rates({1}, 2 * hour_s);
    World world(site, history, all_of_history(history), {});
    Decision first = order_node(1, PowerMark::Stage::off, Hook::stop);
    first.nodes[0].mark.stopped_at = now - off_for_s;
    first.tenants = order_replicas({4}).tenants;
    world.apply(first);

    Observation seen = world.observe_at(now);
    TenantObservation tenant = seen.tenants[0];
    TenantSample sample = *tenant.sample;
    sample.pod_cores.assign(4, cores_a_pod);
    tenant.sample = &sample;
    tenant.deployment.hpa_max = site.tenants[0].max_replicas;
    seen.tenants = {&tenant, 1};
    return !Controller(site, policy).step(seen, now).power.orders.empty();
  }

  Site site = test_site(2);
};

TEST_F(AfterASurge, APodThatTheLoadDoesNotCallForStartsNoServer) {
  EXPECT_FALSE(starts_the_server_again(0.35, 2 * minute_s));
}

TEST_F(AfterASurge, OneThatItDoesCallForDoes) {
  EXPECT_TRUE(starts_the_server_again(0.45, 2 * minute_s));
}

TEST_F(AfterASurge, SoDoesOneThatOutlastsTheHpasWindow) {
  EXPECT_TRUE(starts_the_server_again(0.35, 7 * minute_s));
}

TEST_F(AfterASurge, AndAnyPodOfAnHpaWithABehaviour) {
  site.tenants[0].current = CurrentHpa{.behavior = HpaBehavior()};
  EXPECT_TRUE(starts_the_server_again(0.35, 2 * minute_s));
}

}  // namespace
}  // namespace edgewise
