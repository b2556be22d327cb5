#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "readers/site/site_file.h"
#include "support/scratch_folder.h"

namespace edgewise {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr const char* real_site = R"yaml(
prometheus: {url: "https://me:hunter2@prom.example/p/", headers: {X-Key: hunter2}, token_file: t}
spare_servers: 1
max_power_cycles_per_day: 4
price_per_kwh: 0.3
currency: EUR
co2_per_kwh: 380
servers:
  - {name: main, nodes: [rack-a, rack-b], cpu: 8, memory: 16Gi, power: {idle: 60W, peak: 160W},
     keep_on: true, speed: 1.5, overhead: {cpu: 300m, memory: 1Gi}}
  - {name: own, cpu: 4, memory: 8Gi, power: {idle: 30W, peak: 90W}, dedicated: shop}
tenants:
  - name: shop
    demand: {file: days.csv}
    service: {cpu_per_request: 40ms, idle_cpu: 10m, startup_cpu: 400m}
    pod: {cpu_request: 500m, cpu_limit: 1, memory: 128Mi}
    slo: {latency: 500ms, window: 1d}
    servers: [main, own]
    spread: 3
    min_available: 2
    queries: {arrivals: a, lost: b, late: c, latency: 'sum(d{e="f"})'}
    observed: {latency: 90ms, within: 99.5%, mean_replicas: 3.5}
    kubernetes: {hpa: shop-cpu, budget: shop-pdb, container: app, container_share: 80%}
)yaml";

Site read_real_site(const std::string& yaml, const std::vector<std::string>& overrides = {}) {
  const ScratchFolder folder;
  folder.write("days.csv", "timestamp,requests\n0,1\n86400,1\n");
  return read_site_file(folder.write("site.yaml", yaml), overrides, replay_needs).site;
}

TEST(RealSiteKeys, AreAllRead) {
  const Site site = read_real_site(real_site);
  EXPECT_EQ(std::tie(site.spare_servers, site.max_power_cycles_per_day, site.currency),
            std::tuple(1, 4, "EUR"));
  EXPECT_EQ(site.price_per_kwh, Tariff{.per_kwh = 0.3});
  EXPECT_EQ(site.co2_g_per_kwh, Tariff{.per_kwh = 380});
  const Server& server = site.servers.at(1);
  EXPECT_EQ(std::tie(server.name, server.keep_on, server.speed), std::tuple("rack-b", true, 1.5));
  EXPECT_EQ(server.capacity, (Resources{7700, 15LL << 30, 110}));
  EXPECT_EQ(server.overhead, (Resources{300, 1LL << 30, 0}));
  EXPECT_EQ(site.servers.at(2).dedicated, "shop");
  const Tenant& shop = site.tenants.at(0);
  EXPECT_EQ(std::tie(shop.service.idle_cpu, shop.service.startup_cpu, shop.slo.window_s),
            std::tuple(10, 400, day_s));
  EXPECT_EQ(std::tie(shop.spread, shop.min_replicas, shop.min_available), std::tuple(3, 3, 2));
  EXPECT_THAT(shop.server_groups, ElementsAre("main", "own"));
  EXPECT_THAT(shop.queries, testing::FieldsAre("a", "b", "c", "sum(d{e=\"f\"})"));
  EXPECT_THAT(shop.observed,
              testing::FieldsAre(0.09, 0.995, 3.5, std::nullopt, std::nullopt, std::nullopt));
  EXPECT_EQ(std::tie(shop.hpa_name, shop.budget_name, shop.container, shop.container_share),
            std::tuple("shop-cpu", "shop-pdb", "app", 0.8));
}

TEST(RealSiteKeys, AreWrittenBackWithoutSecrets) {
  const Json written = site_to_json(read_real_site(real_site));
  EXPECT_THAT(written.dump(), Not(HasSubstr("hunter2")));
  EXPECT_EQ(written["prometheus"]["url"], "https://prom.example/p");
  EXPECT_EQ(written["servers"][0]["cpu"], "8");
  EXPECT_EQ(written["servers"][0]["nodes"], Json::array({"rack-a", "rack-b"}));
  EXPECT_EQ(written["tenants"][0]["kubernetes"].size(), 6);
  EXPECT_EQ(site_to_json(read_real_site(written.dump(), {"tenants.shop.demand.file=days.csv"})),
            written);
}

TEST(RealSiteKeys, RefuseWhatCannotBeMeant) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"servers.main={count: 3, nodes: [a, b]}", "`nodes` names 2"},
      {"servers.own.nodes=[rack-a]", "two servers are named 'rack-a'"},
      {"servers.own.dedicated=shpo", "did you mean 'shop'"},
      {"servers.own.keep_on=maybe", "true or false"},
      {"servers.main.overhead.cpu=8", "leaves no CPU"},
      {"spare_servers=3", "from 0 to 2"},
      {"tenants.shop.servers=[mian]", "did you mean 'main'"},
      {"tenants.shop.servers=own", "only 1 servers"},
      {"tenants.shop.service.idle_cpu=1", "less than cpu_limit"},
      {"prometheus.url=me:hunter2@prom.example", "write http://"},
      {"prometheus=http://me:hunter2@prom.example", "the keys are url"},
      {"prometheus.headers={X-Key:hunter2}", "space after"},
      {R"(prometheus.headers={X-Key: "hunter2\nHost: x"})", "on one line"}};
  for (const auto& [assignment, remedy] : cases) {
    EXPECT_THAT(
        [&] { read_real_site(real_site, {assignment}); },
        testing::ThrowsMessage<InputError>(AllOf(HasSubstr(remedy), Not(HasSubstr("hunter2")))))
        << assignment;
  }
}

}  // namespace
}  // namespace edgewise
