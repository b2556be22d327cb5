// These rules go by what a scaler says it needs, whichever method that is.
#include "policy/tenant/spare_pods.h"

#include <gmock/gmock.h>

#include "policy/registry.h"
#include "support/sites.h"

namespace edgewise {
namespace {

// All pods are of one size, and every scaler asks for ten.
std::vector<int> counts_after_giving_way(const std::vector<TenantObservation>& tenants) {
  Site site = test_site(10);
  site.tenants.assign(tenants.size(), test_tenant());
  std::vector<Advice> advice(tenants.size(), {Replicas{10}});
  SparePods(site).give_way({.tenants = tenants}, advice, 0);
  std::vector<int> counts;
  counts.reserve(advice.size());
  for (const Advice& one : advice) {
    counts.push_back(std::get<Replicas>(one.order).count);
  }
  return counts;
}

TEST(SparePods, StayWhileNobodyNeedsTheirRoom) {
  EXPECT_THAT(counts_after_giving_way({{.needed = 2}, {.needed = 10}, {}}),
              testing::ElementsAre(10, 10, 10));
}

TEST(SparePods, GiveWayInProportionAndOnlyIfTheyAreSpare) {
  EXPECT_THAT(counts_after_giving_way({{.needed = 16}, {.needed = 2}, {.needed = 6}, {}}),
              testing::ElementsAre(16, 6, 8, 10));
}

TEST(SparePods, NeverGoBelowTheirTenantsNeed) {
  EXPECT_THAT(counts_after_giving_way({{.needed = 40}, {.needed = 7}}),
              testing::ElementsAre(40, 7));
}

TEST(SparePods, AreNotWaitedFor) {
  EXPECT_FALSE((TenantObservation{.ready = 3, .pending = 2, .needed = 3}).has_waiting_pods());
  EXPECT_TRUE((TenantObservation{.ready = 2, .pending = 2, .needed = 3}).has_waiting_pods());
  EXPECT_TRUE((TenantObservation{.ready = 3, .pending = 2}).has_waiting_pods());
}

TEST(Registry, EveryScalerCanBeFittedAndExplainsItsName) {
  for (const ScalingMethod& method : scaling_methods()) {
    EXPECT_TRUE(method.fit != nullptr || method.site_fitting != &independent_scalers ||
                method.name == keep_scaling)
        << method.name;
    EXPECT_FALSE(method.meaning.empty()) << method.name;
  }
}

TEST(Registry, APolicyReadsWhatItsMostDemandingMethodReads) {
  Policy policy{.scale = {{"tuned-hpa"}, {"kpa"}, {"ppo"}}};
  EXPECT_EQ(metrics_read_by(policy, 0), RequestMetrics::none);
  EXPECT_EQ(metrics_read_by(policy, 1), RequestMetrics::misses);
  EXPECT_EQ(metrics_read_by(policy, 2), RequestMetrics::latency);
  policy.power = {"forecast"};
  EXPECT_EQ(metrics_read_by(policy, 0), RequestMetrics::arrivals);
  policy.share = {"price"};
  EXPECT_EQ(metrics_read_by(policy, 0), RequestMetrics::misses);
}

}  // namespace
}  // namespace edgewise
