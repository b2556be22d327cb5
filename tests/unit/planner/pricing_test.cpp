// How the search prices what pods reserve, and what it then chooses.
#include <gmock/gmock.h>

#include "model/scheduling/site_fit.h"
#include "planner/search/paying_requests.h"
#include "planner/search/scaler_choice.h"
#include "policy/scale/hpa.h"
#include "support/sites.h"

namespace edgewise {
namespace {

using testing::ElementsAre;
using testing::Field;

constexpr Bytes one_gib = Bytes{1} << 30;

// Of ten hours without requests, on five servers of 8 GiB.
double kwh_with_pods_of_one_gib(int pods, bool switches = true) {
  Site site = test_site(5);
  site.tenants[0].pod = {.memory = one_gib};
  const ServerPrice price(site, history_of_rates({0}, 10 * hour_s), switches);
  ServerPrice::Load load = price.base_load();
  price.add(load, 0, price.peaks_of(std::vector(600, pods)), site.tenants[0].pod.reservation());
  return price.kwh_of(load);
}

TEST(ServerPrice, IsThatOfTheServersWhichThePodsKeepOn) {
  const auto kwh_of_servers = [](int on) { return 10 * (50.0 * on + 2 * (5 - on)) / 1000; };
  // Room that is merely taken up adds a little.
  EXPECT_NEAR(kwh_with_pods_of_one_gib(3), kwh_of_servers(1), 0.02);
  EXPECT_NEAR(kwh_with_pods_of_one_gib(11), kwh_of_servers(2), 0.03);
  EXPECT_NEAR(kwh_with_pods_of_one_gib(19), kwh_of_servers(3), 0.04);
}

TEST(ServerPrice, CountsOnlyAShortageWhereNoServerGoesOff) {
  EXPECT_NEAR(kwh_with_pods_of_one_gib(30, false), kwh_with_pods_of_one_gib(3, false), 0.06);
  EXPECT_GT(kwh_with_pods_of_one_gib(45, false), 1.5 * kwh_with_pods_of_one_gib(3, false));
}

TEST(ServerPrice, IsNotHiddenByADeviceThatIsInUse) {
  Site site = test_site(5, {test_tenant(), test_tenant("vision")});
  site.tenants[0].pod = {.memory = one_gib};
  site.tenants[1].pod = {.extended = {{"gpu", 1}}};
  site.servers[0].capacity.extended = {{"gpu", 1}};
  const ServerPrice price(site, history_of_rates({0}, 10 * hour_s, 2), true);
  ServerPrice::Load load = price.base_load();
  price.add(load, 0, price.peaks_of(std::vector(600, 11)), site.tenants[0].pod.reservation());
  price.add(load, 1, price.peaks_of(std::vector(600, 1)), site.tenants[1].pod.reservation());
  EXPECT_NEAR(price.kwh_of(load), kwh_with_pods_of_one_gib(11), 0.04);
}

// The pods are tiny, so only the tenant's rules keep servers on.
double kwh_with_pods_kept_apart(Tenant tenant, int pods) {
  tenant.pod = {.cpu_request = 1};
  const Site site = test_site(5, {tenant});
  const ServerPrice price(site, history_of_rates({0}, 10 * hour_s), true);
  ServerPrice::Load load = price.base_load();
  price.add(load, 0, price.peaks_of(std::vector(600, pods)), tenant.pod.reservation());
  return price.kwh_of(load);
}

TEST(ServerPrice, CountsTheServersThatATenantsOwnRulesKeepOn) {
  const auto kwh_of_servers = [](int on) { return 10 * (50.0 * on + 2 * (5 - on)) / 1000; };
  const TenantsByDomain itself{hostname_key, {"shop"}};
  Tenant tenant = test_tenant();
  EXPECT_NEAR(kwh_with_pods_kept_apart(tenant, 4), kwh_of_servers(1), 0.01);
  tenant.topology_spread = {{.pods = itself, .max_skew = 2}};
  EXPECT_NEAR(kwh_with_pods_kept_apart(tenant, 4), kwh_of_servers(2), 0.01);
  EXPECT_NEAR(kwh_with_pods_kept_apart(tenant, 40), kwh_of_servers(5), 0.01);
  tenant.topology_spread[0].honors_taints = true;
  EXPECT_NEAR(kwh_with_pods_kept_apart(tenant, 4), kwh_of_servers(1), 0.01);
  tenant.anti_affinity = {itself};
  EXPECT_NEAR(kwh_with_pods_kept_apart(tenant, 4), kwh_of_servers(4), 0.01);
}

// Two tenants have the same bursts, and differ only in their pods' memory.
TEST(ScalerChoice, BuysCautionOnlyWherePodsAreCheap) {
  Site site = test_site(12, {test_tenant("heap"), test_tenant("script")});
  site.tenants[0].pod.memory = 3 * one_gib;
  site.tenants[1].pod.memory = one_gib / 1024;
  for (Tenant& tenant : site.tenants) {
    tenant.pod.cpu_request = 100;
  }
  std::vector<std::optional<double>> rates(600, 1.0);
  for (std::size_t minute = 70; minute < rates.size(); minute += 47) {
    rates[minute] = 29;
  }
  const SearchOptions options;
  const ScalerChoice choice(site, history_of_rates(rates, minute_s, 2), options);
  const auto least = [](const Choice& scale) { return scale.settings["min_replicas"].get<int>(); };
  const auto& [cautious, bold] = choice.tuned_hpas();
  EXPECT_EQ(least(cautious[0]), least(bold[0]));
  EXPECT_GT(least(cautious[1]), least(bold[1]));
}

// A pod could stop for two minutes in every four, and would then be started 15 times an hour.
TEST(ScalerChoice, KeepsPodsThroughShortDipsUnlessPodsAreScarce) {
  Site site = test_site(12);
  site.tenants[0].service.startup_min_s = site.tenants[0].service.startup_max_s = 1;
  site.tenants[0].slo = {.latency_s = 5, .within = 0.9, .loss = 0.1};
  std::vector<std::optional<double>> rates(600);
  for (std::size_t minute = 0; minute < rates.size(); ++minute) {
    rates[minute] = minute % 4 < 2 ? 12 : 4;
  }
  History past = history_of_rates(rates, minute_s);
  const auto starts_an_hour = [&](Objective objective) {
    const SearchOptions options{.overcommit = {as_requested}, .objective = objective};
    const ScalerChoice choice(site, past, options);
    return choice.alone(0).trial(choice.tuned_hpas().bold[0], Fidelity::exact).starts_an_hour;
  };
  EXPECT_LT(starts_an_hour(Objective::energy), 2);
  EXPECT_GT(starts_an_hour(Objective::pod_hours), 10);

  site.servers.resize(1);
  site.tenants.push_back(site.tenants[0]);
  site.tenants[1].name = "mail";
  site.tenants[1].min_replicas = site.tenants[1].max_replicas = 3;
  past.demand.push_back(past.demand[0]);
  EXPECT_GT(starts_an_hour(Objective::energy), 10);
}

// Today's HPA has the fewest pods, as it sleeps through each burst.
TEST(ScalerChoice, TakesNoScalerThatMissesHoweverShortTheSiteIs) {
  const Site site = test_site(1, {test_tenant("shop"), test_tenant("mail")});
  std::vector<std::optional<double>> rates(600, 1.0);
  for (std::size_t minute = 70; minute < rates.size(); minute += 47) {
    rates[minute] = 25;
  }
  const SearchOptions options{.scale = {"hpa", "tuned-hpa"}, .overcommit = {as_requested}};
  const ScalerChoice choice(site, history_of_rates(rates, minute_s, 2), options);
  EXPECT_THAT(
      choice.any_methods().value_or(ScalerChoice::Scalers()).cautious,
      ElementsAre(Field(&Choice::method, "tuned-hpa"), Field(&Choice::method, "tuned-hpa")));
}

TEST(FitCache, SharesTheFitsOfATenantThatIsAsItWas) {
  Site site = test_site(2, {test_tenant("shop"), test_tenant("mail")});
  const History history = history_of_rates({1, 2}, hour_s, 2);
  FitCache cache;
  const auto first = cache.fits_of(site, history, 0, 1);
  site.tenants[1].min_replicas = 2;
  site.min_servers = 2;
  EXPECT_EQ(cache.fits_of(site, history, 0, 1), first);
  EXPECT_NE(cache.fits_of(site, history, 0, 2), first);
  EXPECT_NE(cache.fits_of(site, history_of_rates({1, 3}, hour_s, 2), 0, 1), first);
  site.tenants[0].slo.latency_s = 2;
  EXPECT_NE(cache.fits_of(site, history, 0, 1), first);
}

// The first tenant's request costs 1 kWh above 500m, and the second's a thousandth of that.
double price_of_requests(const std::vector<Millicores>& requests) {
  return 10 + (requests[0] > 500 ? 1 : 0) + (requests[1] > 500 ? 1e-3 : 0);
}

std::vector<Millicores> requests_that_pay_under(const Choice& scale) {
  const Site site = test_site(1, {test_tenant("shop"), test_tenant("mail")});
  return requests_that_pay(site, {.scale = {scale, scale}, .cpu_requests = {100, 100}},
                           price_of_requests);
}

TEST(PayingRequests, StayAsTheyAreWhereTheyAreWeights) {
  EXPECT_THAT(requests_that_pay_under({"per-server", {{"pods_per_core", 1}}}),
              ElementsAre(100, 100));
}

TEST(PayingRequests, AreLoweredOnlyAsFarAsSaves) {
  EXPECT_THAT(requests_that_pay_under(current_hpa_choice(test_tenant())), ElementsAre(500, 1000));
}

}  // namespace
}  // namespace edgewise
