#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "readers/site/site_file.h"
#include "support/scratch_folder.h"

namespace edgewise {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* site_to_override = R"(min_servers: 3
calendar:
  - {name: patch night, days: tue, min_servers: all}
  - {days: sun, min_servers: 3}
servers:
  - {count: 2, cpu: 8, memory: 16Gi, power: &power {idle: 60W, peak: 160W}}
  - {name: Old Rack, nodes: [a, old-rack-3], cpu: 8, memory: 16Gi, power: *power, keep_on: true,
     labels: {topology.kubernetes.io/zone: east}}
tenants:
  - &first
    name: web shop
    demand: {rate: 1, duration: 2d}
    service: {cpu_per_request: 40ms}
    pod: {cpu_request: 500m, memory: 1Gi}
    slo: {latency: 500ms, within: 99.9%, window: 1h}
    replicas: {min: 3, max: 9}
    spread: 2
    min_available: 2
  - {<<: *first, name: api}
  - {<<: *first, name: api.v2}
)";

class SiteOverrides : public testing::Test {
 protected:
  Scenario read(const std::vector<std::string>& overrides) const {
    return read_site_file(folder.write("site.yaml", site_to_override), overrides, replay_needs);
  }
  std::vector<std::string> servers_with(const std::vector<std::string>& overrides) const {
    const Site site = site_from_json(site_to_json(read(overrides).site), "plan.json");
    std::vector<std::string> names(site.servers.size());
    std::ranges::transform(site.servers, names.begin(), &Server::name);
    return names;
  }
  void expect_refusal(const std::string& assignment, const std::string& remedy) const {
    EXPECT_THAT([&] { read({assignment}); }, testing::ThrowsMessage<InputError>(HasSubstr(remedy)));
  }

  ScratchFolder folder;
};

TEST_F(SiteOverrides, FindAGroupByItsNameItsDefaultNameOrItsPlace) {
  for (const char* count : {"servers.edge.count=1", "servers.1.count=1"}) {
    EXPECT_THAT(servers_with({count}), ElementsAre("edge-1", "a", "old-rack-3"));
  }
  for (const char* count : {"servers.Old Rack.count=1", "servers.2.count=1"}) {
    EXPECT_THAT(servers_with({count}), ElementsAre("edge-1", "edge-2", "a"));
  }
  expect_refusal("servers.egde.count=1", "did you mean 'edge'");
}

TEST_F(SiteOverrides, GiveAGroupACountOrNodesInPlaceOfTheOther) {
  EXPECT_THAT(servers_with({"servers.2.count=3"}),
              ElementsAre("edge-1", "edge-2", "a", "old-rack-3", "old-rack-4"));
  EXPECT_THAT(read({"servers.2.count=3"}).warnings, testing::Contains(HasSubstr("made up")));
  EXPECT_THAT(servers_with({"servers.1.nodes=[b]"}), ElementsAre("b", "a", "old-rack-3"));
  expect_refusal("servers.2.count=0", "from 1 to 2000");
}

TEST_F(SiteOverrides, ChangeOnlyTheNamedTenantOfThoseThatShareAnAnchor) {
  const Site before = read({}).site;
  for (std::size_t named = 0; named < before.tenants.size(); ++named) {
    std::vector<std::string> overrides;
    for (const char* change :
         {"replicas.min=1", "replicas.max=null", "spread=null", "min_available=0", "slo.within=98%",
          "slo.window=~", "pod.memory=300Mi", "observed.memory=200Mi"}) {
      overrides.push_back("tenants." + before.tenants[named].name + '.' + change);
    }
    Site expected = before;
    Tenant& tenant = expected.tenants[named];
    tenant.min_replicas = tenant.spread = 1;
    tenant.max_replicas = Tenant().max_replicas;
    tenant.min_available = 0;
    tenant.slo = {.latency_s = 0.5, .within = 0.98};
    tenant.pod.memory = Bytes{300} << 20;
    tenant.observed.peak_memory = Bytes{200} << 20;
    const Json written = site_to_json(read(overrides).site);
    EXPECT_EQ(written, site_to_json(expected));
    EXPECT_EQ(site_from_json(written, "plan.json").tenants[named].observed, tenant.observed);
  }
}

TEST_F(SiteOverrides, RemoveAKeyOrAnItemWithNull) {
  const Site site = read({"min_servers=null", "servers.2.keep_on=null", "calendar.patch night=null",
                          "servers.2.labels.topology.kubernetes.io/zone=null", "currency=null"})
                        .site;
  EXPECT_EQ(site.min_servers, 2);
  EXPECT_FALSE(site.servers.back().keep_on);
  EXPECT_THAT(site.servers.back().labels, testing::IsEmpty());
  EXPECT_THAT(site.calendar, ElementsAre(testing::Field(&CalendarWindow::min_servers, 3)));
  EXPECT_THAT(read({"calendar=null"}).site.calendar, testing::IsEmpty());
  EXPECT_THAT(read({"calendar.1=null", "calendar.1=null"}).site.calendar, testing::IsEmpty());
  expect_refusal("calender=null", "did you mean 'calendar'");
  expect_refusal("tenants.api.slo=null", "missing");
  expect_refusal("min_servers=", "it has no value");
}

}  // namespace
}  // namespace edgewise
