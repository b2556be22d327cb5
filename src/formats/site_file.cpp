#include "formats/site_file.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "formats/server_fields.h"
#include "formats/tenant_fields.h"
#include "formats/timestamps.h"
#include "model/spelling.h"

namespace edgewise {
namespace {

constexpr int site_file_version = 1;
constexpr std::size_t most_tenants = 500;

MetricsTiming read_metrics_timing(const Field& field) {
  field.allow_keys({"interval", "lag"});
  MetricsTiming timing;
  timing.interval_s =
      field["interval"].read(parse_duration, "1s", "1h").value_or(timing.interval_s);
  timing.lag_s = field["lag"].read(parse_duration, "0s", "1h").value_or(timing.lag_s);
  return timing;
}

}  // namespace

Scenario read_site_file(const std::filesystem::path& path,
                        const std::vector<std::string>& overrides, const HistoryNeed& need) {
  YamlNode tree = load_yaml(path);
  for (const std::string& assignment : overrides) {
    apply_override(tree, assignment);
  }
  Problems problems(path);
  const Field root(tree, problems);

  // Another version's keys would only give misleading errors.
  if (const auto version = root["version"].read(parse_integer);
      version && version != site_file_version) {
    root["version"].reject(fmt::format(
        "this edgewise reads version {}; correct it, or upgrade edgewise", site_file_version));
    problems.throw_if_any();
  }
  root.allow_keys(
      {"version", "name", "timezone", "holdout", "metrics", "min_servers", "servers", "tenants"},
      {"workloads", "prometheus", "spare_servers", "max_power_cycles_per_day", "price_per_kwh",
       "currency", "co2_per_kwh"});
  Scenario scenario;
  Site& site = scenario.site;
  site.name = excerpt(root["name"].text().value_or(path.stem().string()));
  site.timezone = root["timezone"].read(parse_time_zone).value_or(site.timezone);
  site.metrics = read_metrics_timing(root["metrics"]);
  site.servers = read_servers(
      root.required("servers", "[{cpu: 8, memory: 16Gi, power: {idle: 60W, peak: 160W}}]"));
  if (!site.servers.empty()) {
    site.min_servers = root["min_servers"]
                           .integer(1, static_cast<int>(site.servers.size()))
                           .value_or(site.min_servers);
  }
  const std::vector<Field> tenants =
      root.required("tenants", "[{name: checkout, ...}]").items(most_tenants);
  for (const Field& tenant : tenants) {
    read_tenant(tenant, scenario);
  }
  read_history(root, tenants, path.parent_path(), need, scenario);
  problems.throw_if_any();
  return scenario;
}

Json site_to_json(const Site& site) {
  Json tenants = Json::array();
  for (const Tenant& tenant : site.tenants) {
    tenants.push_back(tenant_to_json(tenant));
  }
  return {{"version", site_file_version},
          {"name", site.name},
          {"timezone", site.timezone},
          {"metrics",
           {{"interval", format_duration(site.metrics.interval_s)},
            {"lag", format_duration(site.metrics.lag_s)}}},
          {"min_servers", site.min_servers},
          {"servers", servers_to_json(site.servers)},
          {"tenants", tenants}};
}

}  // namespace edgewise
