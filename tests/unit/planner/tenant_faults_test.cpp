// What the step does with workloads that it did not foresee, and with data that it cannot trust.

#include "policy/scale/hpa.h"
#include "support/faults/fault_sites.h"

namespace edgewise {
namespace {

using testing::Contains;
using testing::HasSubstr;
using TenantFaults = FaultSite;

// Three tenants whose pods of a quarter core fill every server.
class FullServers : public FaultSite {
 protected:
  FullServers() {
    scenario.site.tenants = {test_tenant("small"), test_tenant("b"), test_tenant("c")};
    for (Tenant& tenant : scenario.site.tenants) {
      tenant.pod.cpu_limit = tenant.pod.cpu_request = 250;
    }
    scenario.demand = {{0, {0.3, 2, 2}}};
    scale = {plain_per_server(0.25), plain_per_server(1.75), plain_per_server(2)};
  }
};

TEST_F(FullServers, ADeployGetsAServerAndFinishes) {
  scenario.faults = {{Kind::deploy, 1, settled}};
  run_until(settled - 15);
  ASSERT_EQ(cluster().nodes[last_server].reserved, 4000);
  run_until(settled + 15);
  EXPECT_EQ(servers_on(), 2);
  run_until(2 * settled);
  EXPECT_FALSE(cluster().is_rolling_out(1));
}

TEST_F(FullServers, ASmallTenantThatGrowsThirtyfoldGetsPods) {
  rate_from(settled, 9);
  run_until(settled + 5 * minute_s);
  EXPECT_LT(cluster().cores_a_pod(0), 0.25 * 0.85);
}

TEST_F(TenantFaults, AGatedPodStartsNoServer) {
  scenario.other_workloads = {{"gated", OtherWorkload::Kind::gated, 4000, 1, {}, settled}};
  run_until(2 * settled);
  EXPECT_EQ(times("Starting"), 0);
}

TEST_F(TenantFaults, APodOfNoTenantStartsOnlyTheServerThatItNeeds) {
  scenario.other_workloads = {{"pinned", OtherWorkload::Kind::service, 100, 1, 3, settled},
                              {"too-large", OtherWorkload::Kind::service, 5000, 1, {}, settled}};
  run_until(settled + 5 * minute_s);
  EXPECT_EQ(ready(1), 1);
  EXPECT_EQ(times("Starting"), 1);
  EXPECT_THAT(run->problems(), Contains("PodsPending"));
}

TEST_F(TenantFaults, APodWithASelectorKeepsItsNodeOnWithTheReason) {
  scenario.other_workloads = {{"pinned", OtherWorkload::Kind::service, 100, 1, 3},
                              {"also-pinned", OtherWorkload::Kind::service, 100, 1, 4}};
  run_until(2 * settled);
  EXPECT_EQ(servers_on(), 2);
  EXPECT_THAT(run->reasons()[3], HasSubstr("the pod pinned has no place"));
  EXPECT_EQ(times("pinned from") + times("DrainFailed"), 0);
}

TEST_F(TenantFaults, NoDrainTakesTheRoomOfARolloutsExtraPod) {
  scenario.demand = {{0, {20}}};
  run_until(2 * settled);
  EXPECT_EQ(ready(), 4);
  EXPECT_EQ(servers_on(), 2);
}

TEST_F(TenantFaults, ADrainWaitsForAJobAndSparesLocalData) {
  scenario.other_workloads = {{"job", OtherWorkload::Kind::job, 100, 1, 3, 0, settled},
                              {"history", OtherWorkload::Kind::local_data, 100, 1, 4}};
  run_until(settled - 15);
  EXPECT_EQ(servers_on(), 2);
  EXPECT_EQ(run->reasons()[3], "it waits for the pod job to finish");
  run_until(2 * settled);
  EXPECT_EQ(servers_on(), 1);
  EXPECT_EQ(ready(2), 1);
}

TEST_F(TenantFaults, ADrainsExtraPodsEndWithItUnderAnHpaThatCannotScaleDown) {
  scenario.site.tenants[0].min_replicas = 3;
  scale = {{"hpa", hpa_settings(60, 3, std::nullopt)}};
  scenario.faults = {{Kind::hpa_stuck}};
  run_until(settled);
  EXPECT_EQ(servers_on(), 1);
  EXPECT_GT(times("at least 4"), 0);
  EXPECT_EQ(cluster().workloads[0].replicas, 3);
}

TEST_F(TenantFaults, AtItsMaximumATenantIsMovedOnePodAtATime) {
  scenario.site.tenants[0].max_replicas = 3;
  scenario.demand = {{0, {15}}};
  run_until(2 * minute_s);
  for (Seconds time = 2 * minute_s; time < settled; time += 15) {
    run_until(time);
    ASSERT_GE(ready(), 2);
    ASSERT_EQ(cluster().workloads[0].replicas, 3);
  }
  EXPECT_EQ(servers_on(), 1);
}

class WithoutTheController : public FaultSite, public testing::WithParamInterface<Fault::Kind> {};

TEST_P(WithoutTheController, TheHpaGrowsTheTenantToItsMaximum) {
  scenario.site.tenants[0].max_replicas = 3;
  scenario.demand = {{0, {10}}};
  scenario.faults = {{GetParam(), 0, settled}};
  rate_from(settled + 5 * minute_s, 40);
  run_until(settled + 4 * minute_s);
  ASSERT_LT(ready(), 3);
  const int orders = times("gets at least");
  run_until(settled + 10 * minute_s);
  EXPECT_EQ(ready(), 3);
  EXPECT_EQ(times("gets at least"), orders);
}

INSTANTIATE_TEST_SUITE_P(Causes, WithoutTheController,
                         testing::Values(Fault::Kind::kill, Fault::Kind::pause,
                                         Fault::Kind::reset));

class DoubtfulData : public FaultSite, public testing::WithParamInterface<Fault::Kind> {};

TEST_P(DoubtfulData, ShrinksNothingAndIsReported) {
  scenario.demand = {{0, {50}}};
  scenario.faults = {{GetParam(), 0, settled, 2 * settled}};
  rate_from(settled, 20);
  run_until(2 * settled - 15);
  EXPECT_EQ(ready(), 10);
  EXPECT_EQ(servers_on(), 5);
  EXPECT_THAT(run->problems(), Contains("NoData"));
  run_until(3 * settled);
  EXPECT_EQ(ready(), 4);
}

INSTANTIATE_TEST_SUITE_P(Causes, DoubtfulData,
                         testing::Values(Fault::Kind::false_zero, Fault::Kind::partial_metrics,
                                         Fault::Kind::no_series, Fault::Kind::no_metrics));

TEST_F(TenantFaults, TheRestCarryOnWhenATenantIsDeletedOrQuiet) {
  scenario.site.tenants = {test_tenant(), test_tenant("deleted"), test_tenant("quiet")};
  scale.resize(3, scale.front());
  scenario.demand = {{0, {5, 5, 0}}};
  scenario.faults = {{Kind::deletion, 1, minute_s}, {Kind::no_series, 2, minute_s}};
  run_until(settled);
  EXPECT_EQ(servers_on(), 1);
  EXPECT_EQ(times("Starting"), 0);
}

}  // namespace
}  // namespace edgewise
