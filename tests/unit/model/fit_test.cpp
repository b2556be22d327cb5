// The scheduler's rules, by hand. tests/control_plane/test_scheduler.py holds them against the real
// one.
#include <gmock/gmock.h>

#include "model/scheduling/capacity.h"
#include "support/sites.h"

namespace edgewise {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr int off = -1;

// For one tenant with so many pods on each server.
std::vector<std::size_t> places_with(const Site& site, const std::vector<int>& pods) {
  const Fit fit = fit_of(site);
  std::vector<ServerObservation> servers = empty_servers(site);
  for (std::size_t server = 0; server < pods.size(); ++server) {
    servers[server].state = pods[server] == off ? ServerState::off : ServerState::on;
    for (int pod = 0; pod < pods[server]; ++pod) {
      fit.place(0, servers[server]);
    }
  }
  return fit.places(0, servers);
}

TEST(Resources, EveryOperationCoversFurtherResources) {
  const Resources server{4000, 1000, 10, {{"gpu", 3}}};
  const Resources pod{100, 10, 1, {{"gpu", 2}}};
  EXPECT_EQ(server.how_many(pod), 1);
  EXPECT_FALSE(server.holds(pod, pod));
  EXPECT_EQ(server - pod + pod, server);
  EXPECT_THAT((pod - pod).extended, IsEmpty());
  EXPECT_FALSE(Resources({4000, 1000, 10}).holds(pod));
}

TEST(Resources, APodFitsWhereOnlyWhatItDoesNotAskForIsOverdrawn) {
  const Resources server{1000, 1000, 10};
  EXPECT_TRUE(server.holds({0, 10, 1}, {2000, 0, 1}));
  EXPECT_FALSE(server.holds({1, 10, 1}, {2000, 0, 1}));
}

TEST(Resources, NoValidQuantityIsAnErrorOrOverflows) {
  EXPECT_EQ(parse_amount("2Pi"), std::int64_t{1} << 51);
  EXPECT_EQ(parse_amount("1Ei"), std::int64_t{1} << 60);
  EXPECT_EQ(parse_amount("1E"), 1'000'000'000'000'000'000);
  EXPECT_EQ(parse_amount("1E3"), 1000);
  EXPECT_EQ(parse_amount("1e-999"), 0);
  EXPECT_EQ(parse_amount("0.007", 1e3), 7);
  Resources sum;
  for (const char* quantity : {"7Ei", "1e999", "9E", "1Ei"}) {
    sum += {parse_amount(quantity, 1e3), parse_amount(quantity)};
  }
  EXPECT_EQ(sum, Resources({largest_amount, largest_amount}));
  EXPECT_EQ(parse_memory(format_memory(largest_amount)), largest_amount);
}

TEST(Fit, AntiAffinityBindsBothSides) {
  Site site = test_site(2, {test_tenant("shop"), test_tenant("mail")});
  site.tenants[0].anti_affinity = {{hostname_key, {"mail"}}};
  const Fit fit = fit_of(site);
  std::vector<ServerObservation> servers = empty_servers(site);
  fit.place(0, servers[0]);
  EXPECT_THAT(fit.places(1, servers), ElementsAre(1));
  EXPECT_THAT(fit.places(0, servers), ElementsAre(0, 1));
}

TEST(Fit, AServerThatIsOffIsAnEmptyDomainUnlessTaintsAreHonoured) {
  Site site = test_site(3);
  site.tenants[0].topology_spread = {{.pods = {hostname_key, {"shop"}}}};
  EXPECT_THAT(places_with(site, {1, 1, 1}), ElementsAre(0, 1, 2));
  EXPECT_THAT(places_with(site, {1, 0, off}), ElementsAre(1));
  EXPECT_THAT(places_with(site, {1, 1, off}), IsEmpty());
  site.tenants[0].topology_spread[0].honors_taints = true;
  EXPECT_THAT(places_with(site, {1, 1, off}), ElementsAre(0, 1));
  site.tenants[0].topology_spread[0].min_domains = 3;
  EXPECT_THAT(places_with(site, {1, 1, off}), IsEmpty());
}

TEST(Fit, AZoneCountsAllItsServersAndOneWithNoZoneTakesNoPod) {
  Site site = test_site(4);
  site.servers[0].labels = site.servers[1].labels = {{"zone", "a"}};
  site.servers[2].labels = {{"zone", "b"}};
  site.tenants[0].topology_spread = {{.pods = {"zone", {"shop"}}}};
  EXPECT_THAT(places_with(site, {1, 0, 0, 0}), ElementsAre(2));
  EXPECT_THAT(places_with(site, {1, off, 1, 0}), ElementsAre(0, 2));
}

TEST(Fit, ASiteHoldsNoMorePodsThanItsRulesAllow) {
  Site site = test_site(3);
  EXPECT_EQ(room_for(site, site.tenants[0]), 12);
  site.tenants[0].topology_spread = {
      {.pods = {hostname_key, {"shop"}}, .max_skew = 2, .empty_domains = 1}};
  EXPECT_EQ(room_for(site, site.tenants[0]), 6);
  site.tenants[0].anti_affinity = {{hostname_key, {"shop"}}};
  EXPECT_EQ(room_for(site, site.tenants[0]), 3);
  site.tenants[0].pod.extended = {{"gpu", 1}};
  site.servers[2].capacity.extended = {{"gpu", 4}};
  EXPECT_EQ(room_for(site, site.tenants[0]), 1);
}

TEST(RequestFloor, IsATenthUnlessItIsGivenAndNeverBelowWhatCannotChange) {
  Tenant tenant = test_tenant();
  EXPECT_EQ(tenant.least_cpu_request(), 100);
  tenant.pod.min_cpu_request = 30;
  EXPECT_EQ(tenant.least_cpu_request(), 30);
  tenant.containers = {{"app", 700}, {"logs", 100}};
  EXPECT_EQ(tenant.least_cpu_request(), 202);
  tenant.pod.min_cpu_request.reset();
  tenant.scale = keep_scaling;
  EXPECT_EQ(tenant.least_cpu_request(), 1000);
}

}  // namespace
}  // namespace edgewise
