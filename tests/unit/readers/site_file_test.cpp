#include "readers/site/site_file.h"

#include <gmock/gmock.h>

#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

#include "support/scratch_folder.h"

namespace edgewise {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;

constexpr const char* least_site = R"(servers:
  - {cpu: 8, memory: 16Gi, power: {idle: 60W, peak: 160W}}
tenants:
  - &shop
    name: shop
    demand: {file: ten-days.csv}
    service: {cpu_per_request: 40ms}
    pod: {cpu_request: 500m, cpu_limit: 500m, memory: 128Mi}
    slo: {latency: 500ms}
)";

constexpr const char* fullest_site = R"(version: 1
name: Quay 7
timezone: Europe/Berlin
holdout: 1970-01-08 01:00
metrics: {interval: 30s, lag: 1.5s, window: 1m}
min_servers: 2
servers:
  - {name: big, count: 010, cpu: 7500m, memory: 1.5Ti, max_pods: 30, boot: 1m30s, shutdown: 20s,
     power: {idle: 0.1kW, peak: 200.5W, standby: 3W,
             curve: {50%: 140W, 0%: 100W, 12.5%: 120W, 100%: 200.5W}}}
tenants:
  - name: shop
    priority: 4
    demand: {file: ten-days.csv, scale: 2.5, align: time}
    service: {cpu_per_request: 1.5ms, cv: 0, io_wait: 20ms, concurrency: 4, queue: 9, timeout: 2s,
              startup: {min: 1s, max: 2s}, balancer: connections, connection_lifetime: 1m,
              io_cv: 0.7, shutdown: 3s}
    pod: {cpu_request: 0.25, cpu_limit: none, memory: 1G}
    replicas: {min: 2, max: 9}
    slo: {latency: 300ms, within: 99.9%, loss: 0.05%}
    current:
      hpa:
        target: 120%
        behavior: {scaleDown: {selectPolicy: Min, policies: [{type: Pods, value: 2, periodSeconds: 60}]}}
    kubernetes: {namespace: web, deployment: off}
)";

class SiteFile : public testing::Test {
 protected:
  SiteFile() { write_days("ten-days.csv", 0, 10); }

  void write_days(const std::string& name, int first, int count) const {
    std::string csv = "timestamp,requests\n";
    for (int day = first; day < first + count; ++day) {
      csv.append(std::to_string(day * 86400)).append(",86400\n");
    }
    folder.write(name, csv);
  }
  Scenario read(const std::string& yaml, const std::vector<std::string>& overrides = {}) const {
    return read_site_file(folder.write("quay.yaml", yaml), overrides, plan_needs);
  }
  std::string error_of(const std::string& yaml,
                       const std::vector<std::string>& overrides = {}) const {
    try {
      read(yaml, overrides);
    } catch (const InputError& error) {
      return error.what();
    }
    return "accepted";
  }

  ScratchFolder folder;
  std::string least = least_site;
};

TEST_F(SiteFile, FillsInTheDefaultsAndSaysWhichItAssumed) {
  const Scenario scenario = read(least);
  EXPECT_EQ(scenario.site.name, "quay");
  EXPECT_EQ(scenario.site.servers.at(0).name, "edge-1");
  EXPECT_EQ(scenario.site.servers[0].boot_s, std::nullopt);
  EXPECT_EQ(scenario.held_out.start, 7 * day_s);
  EXPECT_EQ(scenario.held_out.warm_up, 7 * day_s - hour_s);
  EXPECT_EQ(site_to_json(scenario.site)["tenants"][0],
            Json::parse(R"({"name": "shop", "priority": 1,
      "service": {"cpu_per_request": "40ms", "cv": 0.5, "io_wait": "0s", "concurrency": 1, "queue": 50,
                  "timeout": "5s", "startup": {"min": "10s", "max": "30s"}, "balancer": "random"},
      "pod": {"cpu_request": "500m", "cpu_limit": "500m", "memory": "128Mi"},
      "replicas": {"min": 1, "max": 400}, "slo": {"latency": "500ms", "within": "99%", "loss": "1%"},
      "current": {"hpa": {"target": "50%"}}, "kubernetes": {"namespace": "default", "deployment": "shop"}})"));
  EXPECT_THAT(scenario.assumed, AllOf(Contains("tenants.shop.service.cv"), testing::SizeIs(7)));
}

TEST_F(SiteFile, HasSafeDefaultsUnlessItSaysOtherwise) {
  const auto rules_of = [](const Site& site) {
    return std::tuple(site.min_servers, site.min_off_s, site.max_power_cycles_per_day);
  };
  EXPECT_EQ(rules_of(read(least).site), std::tuple(1, 1800.0, 4));
  EXPECT_EQ(rules_of(read(least, {"servers.1.count=3"}).site), std::tuple(2, 1800.0, 4));
  const Site daring = read(least, {"servers.1.count=3", "min_servers=1", "min_off=0s",
                                   "max_power_cycles_per_day=9"})
                          .site;
  EXPECT_EQ(rules_of(daring), std::tuple(1, 0.0, 9));

  // A plan of the first release has no key for a limit that it was not replayed with.
  Json planned = site_to_json(daring);
  planned.erase("min_off");
  planned.erase("max_power_cycles_per_day");
  EXPECT_EQ(rules_of(site_from_json(planned, "plan.json")), std::tuple(1, 0.0, most_power_cycles));
}

TEST_F(SiteFile, TakesTheMetricsWindowFromTheQueryThatRunWillAsk) {
  const auto window_with = [&](const std::string& query) {
    return read(least + "    queries: {arrivals: '" + query + "'}\n").site.metrics.window_s;
  };
  EXPECT_EQ(read(least).site.metrics.window_s, 120);
  EXPECT_EQ(window_with(R"(sum(rate(hits{code=~"[45].."}[30s])))"), 30);
  EXPECT_EQ(window_with("rate(a[1m]) + max_over_time(b[1m30s:5s])"), 90);
  EXPECT_EQ(window_with("job:hits:rate"), 120);
}

TEST_F(SiteFile, RefusesACurveThatCannotBeMeant) {
  const auto error_with = [&](const std::string& curve) {
    return error_of(least, {"servers.1.power.curve=" + curve});
  };
  EXPECT_THAT(error_with("{10%: 20W}"), HasSubstr("outside idle to peak"));
  EXPECT_THAT(error_with("{100%: 150W}"), HasSubstr("this point is `peak`"));
  EXPECT_THAT(error_with("{150%: 150W}"), HasSubstr("0% to 100%"));
  EXPECT_THAT(error_with("{10%: 70W, 0.1: 75W}"), HasSubstr("given twice"));
  EXPECT_THAT(error_with("[70W]"), HasSubstr("power.curve"));
}

TEST_F(SiteFile, OtherPodsHaveNoPodWhereTheirHistoryHasNoValue) {
  folder.write("job.csv", "timestamp,pods\n86400,2\n90000,3\n93600,\n97200,1\n");
  const Scenario scenario = read(least + R"(other_pods:
  - {name: job, pod: {cpu_request: 4, memory: 1Gi}, count: {file: job.csv}, servers: edge}
)");
  const Demand& pods = scenario.history.other_pods.at(0);
  const auto pods_at = [&](Seconds time) { return whole_pods(pods.rate(pods.interval_at(time))); };
  EXPECT_EQ((std::array{pods_at(0), pods_at(90001), pods_at(93601), pods_at(97201), pods_at(2e5)}),
            (std::array{0, 3, 0, 1, 0}));
  const Json stored = site_to_json(scenario.site);
  EXPECT_EQ(stored["other_pods"][0]["cpu"], "4");
  EXPECT_EQ(site_to_json(site_from_json(stored, "plan.json")), stored);
}

class OtherPodCounts : public SiteFile {
 protected:
  std::string site_with(const std::string& csv, const std::string& keys = "") const {
    folder.write("job.csv", "timestamp,pods\n" + csv);
    return least + "other_pods: [{name: job, pod: {cpu_request: 4, memory: 1Gi}, count: {file: " +
           "job.csv" + keys + "}}]\n";
  }
  double pod_hours_of(const std::string& yaml) const {
    return read(yaml).history.other_pods.at(0).requests_between(0, 10 * day_s) / hour_s;
  }
};

TEST_F(OtherPodCounts, AJobThatIsSampledOnceANightNeedsTheStepOfItsExport) {
  const std::string nightly = "7200,1\n93600,1\n180000,1\n";
  EXPECT_THAT(error_of(site_with(nightly)), HasSubstr("set `interval` to the step of the export"));
  EXPECT_DOUBLE_EQ(pod_hours_of(site_with(nightly, ", interval: 5m")), 0.25);
}

TEST_F(OtherPodCounts, WhereZerosAreWrittenACountLastsUntilTheNextRow) {
  const std::string changes = "0,0\n46800,10\n61200,0\n133200,10\n147600,0\n";
  const std::string site = site_with(changes, ", interval: 1h");
  EXPECT_DOUBLE_EQ(pod_hours_of(site), 80);
  EXPECT_THAT(read(site).warnings,
              Contains(HasSubstr("other_pods.job.count has values only from")));
}

TEST_F(SiteFile, ReadsEveryKey) {
  const Scenario scenario = read(fullest_site);
  const Site& site = scenario.site;
  EXPECT_EQ(scenario.held_out.start, 7 * day_s);
  EXPECT_DOUBLE_EQ(scenario.history.demand[0].rate(0), 2.5);
  EXPECT_THAT(scenario.assumed, testing::IsEmpty());
  EXPECT_THAT(site.metrics, testing::FieldsAre(30, 1.5, 60));
  EXPECT_EQ(site.min_servers, 2);
  ASSERT_EQ(site.servers.size(), 10);
  const Server& last = site.servers[9];
  EXPECT_EQ(std::tie(last.name, last.group, last.boot_s), std::tuple("big-10", "big", 90));
  EXPECT_EQ(last.capacity, (Resources{7500, 3LL << 39, 30}));
  EXPECT_THAT(last.power, testing::FieldsAre(100, 200.5, 3,
                                             testing::ElementsAre(testing::FieldsAre(0.125, 120),
                                                                  testing::FieldsAre(0.5, 140))));
  EXPECT_EQ(last.shutdown_s, 20);
  const Tenant& tenant = site.tenants[0];
  EXPECT_THAT(tenant.service, testing::FieldsAre(0.0015, 0, 0.02, 0.7, 4, 9, 2, 1, 2, 3,
                                                 Balancer::connections, 60, 0, 0));
  EXPECT_THAT(tenant.pod, testing::FieldsAre(250, std::nullopt, 1'000'000'000, testing::IsEmpty(),
                                             std::nullopt, false));
  EXPECT_THAT(tenant.slo, testing::FieldsAre(0.3, testing::DoubleEq(0.999),
                                             testing::DoubleEq(0.0005), std::nullopt));
  EXPECT_EQ(std::tie(tenant.priority, tenant.min_replicas, tenant.max_replicas),
            std::tuple(4, 2, 9));
  EXPECT_EQ(tenant.deployment, "off");
  const auto& hpa = std::get<CurrentHpa>(tenant.current);
  EXPECT_EQ(hpa.target_percent, 120);
  EXPECT_EQ(hpa.behavior->up.policies.size(), 2);
  EXPECT_THAT(
      hpa.behavior->down,
      testing::FieldsAre(300, HpaRules::Select::min,
                         testing::ElementsAre(testing::FieldsAre(HpaPolicy::Kind::pods, 2, 60))));
}

TEST_F(SiteFile, ReadsTheSameWithOtherLineEndingsOrPastedSpaces) {
  const Json clean = site_to_json(read(least).site);
  EXPECT_EQ(site_to_json(read(boost::replace_all_copy(least, "\n", "\r\n")).site), clean);
  EXPECT_EQ(site_to_json(read(boost::replace_all_copy(least, "\n", "\r")).site), clean);
  EXPECT_EQ(site_to_json(read(boost::replace_all_copy(least, " ", "\u00a0")).site), clean);
}

TEST_F(SiteFile, TheCopyInAPlanReadsBackAsASiteFile) {
  const Json written = site_to_json(read(fullest_site).site);
  EXPECT_EQ(site_to_json(read(written.dump(), {"tenants.shop.demand.file=ten-days.csv"}).site),
            written);
}

TEST_F(SiteFile, MergesAnchorsAndAlignsDemand) {
  write_days("later.csv", 2, 20);
  const std::string two = least + "  - {<<: *shop, name: Back Office, demand: {file: later.csv}}\n";
  const Scenario by_time = read(two);
  EXPECT_EQ(by_time.history.start, 2 * day_s);
  EXPECT_EQ(by_time.history.length_s, 8 * day_s);
  EXPECT_EQ(by_time.site.tenants[1].priority, 2);
  EXPECT_EQ(by_time.site.tenants[1].deployment, "back-office");
  EXPECT_THAT(by_time.warnings, Contains(HasSubstr("back-office")));
  EXPECT_EQ(read(two, {"tenants.Back Office.demand.align=start"}).history.length_s, 10 * day_s);
}

TEST_F(SiteFile, WarnsOfALatencyThatTheTimeoutCutsShort) {
  EXPECT_THAT(read(least, {"tenants.shop.slo.latency=500m"}).warnings,
              Contains(HasSubstr("slo.latency of shop is 30000 s")));
}

TEST_F(SiteFile, AnOverrideChangesOneTenantAlone) {
  const Scenario scenario = read(least + "  - {<<: *shop, name: shop.eu}\n",
                                 {"tenants.shop.eu.slo.latency=300ms", "holdout=2d"});
  EXPECT_EQ(scenario.site.tenants[0].slo.latency_s, 0.5);
  EXPECT_EQ(scenario.site.tenants[1].slo.latency_s, 0.3);
  EXPECT_EQ(scenario.held_out.start, 8 * day_s);
  EXPECT_THAT(error_of(least, {"tenants.shpo.priority=1"}), HasSubstr("did you mean 'shop'"));
}

TEST_F(SiteFile, ReportsAllItsFaultsAtOnceWithLineKeyValueAndRemedy) {
  const std::string error = error_of(R"(holdot: 30%
servers:
  - {cpu: 8, memory: 16GB, power: {idle: 60W, peak: 50W}}
tenants:
  - name: shop
    demand: {file: absent.csv}
    service: {cpu_per_request: 40, balancer: roundrobin}
    pod: {cpu_request: 500m, memory: 128Mi}
    pod: {}
    slo: {within: 99}
)");
  for (const char* expected :
       {"quay.yaml:1: holdot: '30%': unknown key; did you mean 'holdout'?",
        ":3: servers.1.memory: '16GB': write memory as in Kubernetes",
        ":3: servers.1.power.peak: '50W': below idle", ":6: tenants.shop.demand.file: 'absent.csv'",
        ":7: tenants.shop.service.cpu_per_request: '40': write a duration with its unit",
        ":7: tenants.shop.service.balancer: 'roundrobin': unknown value; did you mean "
        "'round-robin'?",
        ":9: tenants.shop.pod: the key is repeated from line 8",
        ":10: tenants.shop.slo.latency: missing",
        ":10: tenants.shop.slo.within: '99': write a percentage"}) {
    EXPECT_THAT(error, HasSubstr(expected));
  }
  EXPECT_EQ(std::ranges::count(error, '\n'), 8);
}

TEST_F(SiteFile, RefusesValuesThatCannotBeMeant) {
  write_days("two-days.csv", 0, 2);
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"version=2", "upgrade"},
      {"timezone=Mars/Olympus", "IANA"},
      {"holdout=95%", "needs 1 day"},
      {"holdout=11d", "inside the history"},
      {"min_servers=2", "from 1 to 1"},
      {"min_off=2d", "from 0s to 1d"},
      {"workloads=[]", "at least one item"},
      {"tenants.shop.demand.file=two-days.csv", "`plan` needs 3 days"},
      {"tenants.shop.demand.scale=1e8", "limit"},
      {"tenants.shop.service.cpu_per_request=40m", "write 40ms"},
      {"tenants.shop.service.startup.min=1m", "above max"},
      {"tenants.shop.pod.cpu_limit=100m", "below cpu_request"},
      {"tenants.shop.slo.loss=0.1", "0.1% or 10%"},
      {"tenants.shop.current={replicas: 2, hpa: {}}", "keep one"},
      {"tenants.shop.name==cmd|x", "letter or digit"},
      {"tenants.shop.name=../x", "letter or digit"},
      {"tenants.shop.kubernetes.namespace=Web", "namespace"}};
  for (const auto& [assignment, remedy] : cases) {
    EXPECT_THAT(error_of(least, {assignment}), AllOf(HasSubstr(remedy), Not(HasSubstr("\n"))))
        << assignment;
  }
  EXPECT_THAT(error_of(least + "  - *shop\n"), HasSubstr("two tenants"));
}

TEST_F(SiteFile, RefusesWhatIsNotASite) {
  std::string doubling = "a0: &a0 [x, x]\n";
  for (int level = 1; level < 30; ++level) {
    const std::string name = std::string("a").append(std::to_string(level));
    const std::string last = std::string("*a").append(std::to_string(level - 1));
    doubling.append(name)
        .append(": &")
        .append(name)
        .append(" [")
        .append(last)
        .append(", ")
        .append(last)
        .append("]\n");
  }
  EXPECT_THAT(error_of(doubling), HasSubstr("aliases"));
  EXPECT_THAT(error_of("a: &a [*a]"), HasSubstr("deeper"));
  EXPECT_THAT(error_of("servers:\n  - {cpu: 8\n"), HasSubstr("not usable YAML"));
  EXPECT_THAT(error_of(""), HasSubstr("servers, tenants"));
}

}  // namespace
}  // namespace edgewise
