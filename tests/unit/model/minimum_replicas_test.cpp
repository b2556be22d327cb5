#include "model/scheduling/minimum_replicas.h"

#include <gmock/gmock.h>

#include <random>

#include "model/scheduling/site_fit.h"
#include "support/sites.h"

namespace edgewise {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;

Tenant with_minimum(const std::string& name, int replicas, Bytes gibibytes = 0) {
  Tenant tenant = test_tenant(name);
  tenant.min_replicas = replicas;
  tenant.pod.memory = gibibytes << 30;
  return tenant;
}

auto is_refusal(const std::vector<std::size_t>& tenants, const std::string& words) {
  return ElementsAre(
      AllOf(Field(&Refusal::tenants, tenants), Field(&Refusal::cause, HasSubstr(words))));
}

TEST(MinimumReplicas, CountsCpuAtTheLowestRequest) {
  EXPECT_THAT(minimums_that_cannot_fit(test_site(1, {with_minimum("shop", 40)})), IsEmpty());
  EXPECT_THAT(minimums_that_cannot_fit(test_site(1, {with_minimum("shop", 41)})),
              is_refusal({0}, "4.1 cores at the lowest requests"));
}

TEST(MinimumReplicas, NamesOnlyTheTenantsThatAreShort) {
  Site site =
      test_site(2, {with_minimum("a", 3, 3), with_minimum("b", 9), with_minimum("c", 2, 3)});
  EXPECT_THAT(minimums_that_cannot_fit(site), is_refusal({0, 2}, "5 places with at least 3Gi"));

  site = test_site(2, {with_minimum("a", 2), with_minimum("b", 9), with_minimum("c", 1)});
  site.servers[0].capacity.set("gpu", 2);
  site.tenants[0].pod.extended = site.tenants[2].pod.extended = {{"gpu", 1}};
  EXPECT_THAT(minimums_that_cannot_fit(site), is_refusal({0, 2}, "3 gpu"));

  site.servers[0].capacity.pods = site.servers[1].capacity.pods = 4;
  EXPECT_THAT(minimums_that_cannot_fit(site), is_refusal({1}, "9 pod slots"));
}

TEST(MinimumReplicas, CountsTheDomainsThatAntiAffinityNeeds) {
  Site site = test_site(3, {with_minimum("a", 3), with_minimum("b", 5)});
  site.tenants[0].anti_affinity = {{hostname_key, {"a"}}};
  EXPECT_THAT(minimums_that_cannot_fit(site), IsEmpty());
  site.tenants[1].anti_affinity = {{hostname_key, {"a"}}};
  EXPECT_THAT(minimums_that_cannot_fit(site), is_refusal({0, 1}, "4 values of"));
}

// Tries every placement of the pods from `next` on.
bool has_a_placement(const Fit& fit, const std::vector<std::size_t>& pods, std::size_t next,
                     std::vector<ServerObservation>& servers) {
  if (next == pods.size()) {
    return true;
  }
  return std::ranges::any_of(fit.places(pods[next], servers), [&](std::size_t server) {
    fit.place(pods[next], servers[server]);
    const bool fits = has_a_placement(fit, pods, next + 1, servers);
    fit.remove(pods[next], servers[server]);
    return fits;
  });
}

Site random_tight_site(std::mt19937& random) {
  const auto up_to = [&](int most) { return static_cast<int>(random() % most) + 1; };
  Site site = test_site(up_to(3), {});
  for (Server& server : site.servers) {
    server.group = server.name;
    server.capacity.pods = 1 + up_to(4);
    if (up_to(4) > 1) {
      server.labels["zone"] = std::to_string(up_to(2));
    }
  }
  for (const char* name : {"a", "b", "c"}) {
    Tenant& tenant = site.tenants.emplace_back(with_minimum(name, up_to(2), up_to(5)));
    tenant.pod.min_cpu_request = tenant.pod.cpu_request;
    if (up_to(4) == 1) {
      tenant.server_groups = {site.servers[random() % site.servers.size()].group};
    }
    if (up_to(3) == 1) {
      tenant.anti_affinity = {
          {up_to(2) == 1 ? "zone" : hostname_key, {up_to(2) == 1 ? name : "a"}}};
    }
  }
  return site;
}

TEST(MinimumReplicas, RefusesNoSiteThatHasAPlacementAndMostThatHaveNone) {
  std::mt19937 random(1);
  int without_a_placement = 0;
  int refused = 0;
  for (int round = 0; round < 1000; ++round) {
    const Site site = random_tight_site(random);
    std::vector<std::size_t> pods;
    for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
      pods.insert(pods.end(), site.tenants[tenant].min_replicas, tenant);
    }
    std::vector<ServerObservation> servers = empty_servers(site);
    const bool fits = has_a_placement(fit_of(site), pods, 0, servers);
    const bool is_refused = !minimums_that_cannot_fit(site).empty();
    ASSERT_FALSE(fits && is_refused) << "round " << round;
    without_a_placement += fits ? 0 : 1;
    refused += is_refused ? 1 : 0;
  }
  EXPECT_LT(without_a_placement, 900);
  EXPECT_GT(refused, 0.8 * without_a_placement);
}

}  // namespace
}  // namespace edgewise
