// The exact traffic against real processes in real cgroups, which served the very same requests.
#include <gmock/gmock.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "model/json.h"
#include "support/sites.h"
#include "world/traffic/exact_traffic.h"

namespace edgewise {
namespace {

Tenant recorded_tenant(const Json& json) {
  const Json& service = json["service"];
  const Json& pod = json["pod"];
  Tenant tenant{.name = json["name"]};
  tenant.service = {.cpu_per_request_s = parse_duration(text_of(service, {"cpu_per_request"})),
                    .cv = service["cv"],
                    .io_wait_s = parse_duration(text_of(service, {"io_wait"})),
                    .concurrency = service["concurrency"],
                    .queue = service["queue"],
                    .timeout_s = parse_duration(text_of(service, {"timeout"}))};
  tenant.pod = {.cpu_request = parse_cpu(text_of(pod, {"cpu_request"})),
                .guaranteed = pod.value("guaranteed", false)};
  if (pod.contains("cpu_limit")) {
    tenant.pod.cpu_limit = parse_cpu(text_of(pod, {"cpu_limit"}));
  }
  return tenant;
}

// Of the first tenant's requests, in the last minutes of a day.
double share_answered_within(Seconds latency_s, const Json& recorded) {
  constexpr std::size_t minutes = 1440;
  Site site = test_site(1, {});
  site.servers[0].capacity.cpu = parse_cpu(text_of(recorded["site"]["servers"][0], {"cpu"}));
  History history{.length_s = day_s};
  for (const Json& tenant : recorded["site"]["tenants"]) {
    site.tenants.push_back(recorded_tenant(tenant));
    site.tenants.back().slo.latency_s = latency_s;
    const std::vector<std::optional<double>> rates(minutes, tenant["demand"]["rate"].get<double>());
    history.demand.push_back(history_of_rates(rates, minute_s).demand[0]);
  }
  const Seconds start = day_s - parse_duration(text_of(recorded, {"site", "holdout"}));
  Recording recording(start, day_s, site.tenants.size(), false);
  Meters meters(site, recording);
  meters.pod_cpu_s.resize(site.tenants.size());
  ExactTraffic traffic(site, history, {start, start, day_s}, recorded["seed"], meters);
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    traffic.open(tenant, tenant, 0, start);
  }
  traffic.advance(day_s);
  traffic.finish();
  const RequestCounts counts = meters.request_meters[0].take_recent();
  EXPECT_EQ(counts.offered, recorded["real"]["measured"]["requests"]);
  return counts.within / counts.offered;
}

TEST(Cgroups, PercentilesAreWithinATenthOfRealOnesButForThoseThatTheDocsName) {
  std::ifstream file(EDGEWISE_SOURCE_DIR "/tests/data/cgroups/latency.jsonl");
  int cases = 0;
  std::vector<std::string> misses;
  for (std::string line; std::getline(file, line); ++cases) {
    const Json recorded = Json::parse(line);
    for (const auto& [key, share] : {std::pair{"p50_s", 0.5}, {"p95_s", 0.95}, {"p99_s", 0.99}}) {
      const Seconds real_s = recorded["real"]["measured"][key];
      if (share_answered_within(0.9 * real_s, recorded) >= share ||
          share_answered_within(1.1 * real_s, recorded) < share) {
        misses.push_back(text_of(recorded, {"name"}) + ": " + key);
      }
    }
  }
  EXPECT_EQ(cases, 26);
  EXPECT_THAT(misses, testing::IsSubsetOf({"400m, 16 at once, a wait, 85%: p95_s",
                                           "400m, 16 at once, a wait, 85%: p99_s",
                                           "500m beside 10m, 80%: p50_s"}));
}

// Kubernetes' docs give 39 for one core, and runc's give 1 and 10,000 as the ends.
TEST(Cgroups, WeightsAreTheKubelets) {
  EXPECT_EQ(cpu_weight(0), 1);
  EXPECT_EQ(cpu_weight(28), 1);
  EXPECT_EQ(cpu_weight(29), 2);
  EXPECT_EQ(cpu_weight(1000), 39);
  EXPECT_EQ(cpu_weight(1'000'000), 10'000);
}

}  // namespace
}  // namespace edgewise
