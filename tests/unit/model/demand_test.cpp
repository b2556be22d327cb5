#include "model/demand.h"

#include <gmock/gmock.h>

#include "model/scheduling/capacity.h"
#include "support/sites.h"

namespace edgewise {
namespace {

TEST(Demand, IsScaledShiftedAndCarriedThroughGaps) {
  const Demand demand({.start = 940, .interval_s = 60, .values = {600, std::nullopt, 60}}, 1000, 2);
  EXPECT_DOUBLE_EQ(demand.requests_between(30, 90), 30 * 20 + 30 * 2);
  EXPECT_FALSE(demand.is_known_between(45, 75));
  EXPECT_TRUE(demand.is_known_between(60, 120));
}

TEST(Demand, ThePastEndsBeforeAnyIntervalThatReachesTheWarmUp) {
  const History history = history_of_rates({1, 2, 3, 4}, day_s);
  const History past = past_of(history, held_out_window(history, 2.5 * day_s));
  EXPECT_EQ(past.length_s, 2 * day_s);
  EXPECT_EQ(past.demand[0].intervals(), 2);
}

TEST(Capacity, APodIsLimitedByItsCpuOrItsSlots) {
  const Site site = test_site(1);
  Tenant tenant = test_tenant();
  tenant.service.io_wait_s = 0.4;
  tenant.service.concurrency = 2;
  EXPECT_DOUBLE_EQ(saturated_rate(site, tenant), 4);
  tenant.service.concurrency = 20;
  EXPECT_DOUBLE_EQ(saturated_rate(site, tenant), 10);
  tenant.pod.cpu_limit.reset();
  EXPECT_DOUBLE_EQ(saturated_rate(site, tenant), 40);
}

TEST(Capacity, HalfOfAllRequestsTakeLongerThanTheMedian) {
  Tenant tenant = test_tenant();
  tenant.service.cv = 0.75;
  tenant.slo.latency_s = 0.1 / 1.25;  // mean / sqrt(1 + cv^2)
  EXPECT_NEAR(unavoidable_misses(test_site(1), tenant).late, 0.5, 1e-12);
  EXPECT_THAT(why_impossible(test_site(1), tenant),
              testing::Optional(testing::HasSubstr("slo.latency")));
  EXPECT_EQ(why_impossible(test_site(1), test_tenant()), std::nullopt);
}

}  // namespace
}  // namespace edgewise
