#include "readers/site/site_file.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "io/timestamps.h"
#include "model/spelling.h"
#include "readers/demand/demand_unit.h"
#include "readers/site/calendar_fields.h"
#include "readers/site/late_query.h"
#include "readers/site/other_pod_fields.h"
#include "readers/site/server_fields.h"
#include "readers/site/site_overrides.h"
#include "readers/site/tenant_fields.h"

namespace edgewise {
namespace {

constexpr int site_file_version = 1;
constexpr std::size_t most_tenants = 500;

// The longest range, such as the 2m of `rate(requests[2m])`, in the queries that `run` will ask.
Seconds window_of_queries(const std::vector<Tenant>& tenants) {
  std::optional<Seconds> longest_s;
  for (const Tenant& tenant : tenants) {
    longest_s = std::max(longest_s, longest_range_in(tenant.queries.arrivals));
  }
  return std::min(longest_s.value_or(MetricsTiming().window_s), hour_s);
}

MetricsTiming read_metrics_timing(const Field& field, const std::vector<Tenant>& tenants) {
  field.allow_keys({"interval", "lag", "window"});
  MetricsTiming timing;
  timing.interval_s =
      field["interval"].read(parse_duration, "1s", "1h").value_or(timing.interval_s);
  timing.lag_s = field["lag"].read(parse_duration, "0s", "1h").value_or(timing.lag_s);
  timing.window_s =
      field["window"].read(parse_duration, "0s", "1h").value_or(window_of_queries(tenants));
  return timing;
}

// A key that is left out keeps what `site` has.
void read_power_rules(const Field& root, Site& site) {
  if (const auto servers = static_cast<int>(site.servers.size()); servers > 0) {
    site.min_servers =
        root["min_servers"].integer(1, servers).value_or(std::min(site.min_servers, servers));
    site.spare_servers = root["spare_servers"].integer(0, servers - 1).value_or(0);
  }
  site.min_off_s = root["min_off"].read(parse_duration, "0s", "1d").value_or(site.min_off_s);
  site.max_power_cycles_per_day = root["max_power_cycles_per_day"]
                                      .integer(0, most_power_cycles)
                                      .value_or(site.max_power_cycles_per_day);
}

void read_tariffs(const Field& root, Site& site) {
  site.price_per_kwh = read_tariff(root["price_per_kwh"], site.timezone, "1e9");
  site.currency = excerpt(root["currency"].text().value_or(""));
  site.co2_g_per_kwh = read_tariff(root["co2_per_kwh"], site.timezone, "10000");
}

// A faulty name is reported where the tenant is read.
std::vector<std::string_view> tenant_names(const YamlNode& root) {
  std::vector<std::string_view> names;
  if (const YamlNode* tenants = root.find("tenants")) {
    for (const YamlNode& tenant : tenants->children) {
      if (const YamlNode* name = tenant.find("name")) {
        names.emplace_back(name->text);
      }
    }
  }
  return names;
}

// The keys that do not depend on the tenants, but for Prometheus.
void read_site_keys(const Field& root, const YamlNode& tree, const std::filesystem::path& path,
                    Site& site) {
  root.allow_keys({"version", "name", "timezone", "holdout", "metrics", "min_servers", "servers",
                   "tenants", "prometheus", "spare_servers", "max_power_cycles_per_day",
                   "price_per_kwh", "currency", "co2_per_kwh", "workloads", "min_off", "other_pods",
                   "calendar", "queries"});
  site.name = excerpt(root["name"].text().value_or(path.stem().string()));
  site.timezone = root["timezone"].read(parse_time_zone).value_or(site.timezone);
  site.servers = read_servers(
      root.required("servers", "[{cpu: 8, memory: 16Gi, power: {idle: 60W, peak: 160W}}]"),
      tenant_names(tree));
  read_power_rules(root, site);
  site.calendar = read_calendar(root["calendar"], site);
  read_tariffs(root, site);
  root["queries"].allow_keys({"power"});
  site.power_query = root["queries"]["power"].text().value_or("");
}

void read_keys_after_tenants(const Field& root, const std::vector<Field>& others, Site& site) {
  site.metrics = read_metrics_timing(root["metrics"], site.tenants);
  site.other_pods = read_other_pods(others, site);
}

struct SiteParts {
  std::optional<PrometheusSettings> prometheus;
  std::vector<Field> tenants;
  std::vector<Field> others;
};

SiteParts read_all_but_history(const Field& root, const YamlNode& tree,
                               const std::filesystem::path& path, const Problems& problems,
                               Scenario& scenario) {
  // Another version's keys would only give misleading errors.
  if (const auto version = root["version"].read(parse_integer);
      version && version != site_file_version) {
    root["version"].reject(fmt::format(
        "this edgewise reads version {}; correct it, or upgrade edgewise", site_file_version));
    problems.throw_if_any();
  }
  read_site_keys(root, tree, path, scenario.site);
  auto prometheus = read_prometheus_settings(root["prometheus"], path.parent_path());
  scenario.site.prometheus_url = prometheus ? without_credentials(prometheus->url) : "";
  const std::vector<Field> tenants =
      (root["workloads"].present() ? root["tenants"]
                                   : root.required("tenants", "[{name: checkout, ...}]"))
          .items(most_tenants);
  for (const Field& tenant : tenants) {
    read_tenant(tenant, tenant_names(tree), scenario);
  }
  const std::vector<Field> others = root["other_pods"].items(most_tenants);
  read_keys_after_tenants(root, others, scenario.site);
  return {std::move(prometheus), tenants, others};
}

YamlNode tree_of(const Json& json, std::string key = "") {
  using Kind = YamlNode::Kind;
  YamlNode node{.key = std::move(key), .line = 1};
  if (json.is_structured() && !json.empty()) {
    node.kind = json.is_array() ? Kind::list : Kind::map;
    for (auto part = json.begin(); part != json.end(); ++part) {
      node.children.push_back(tree_of(*part, json.is_array() ? "" : part.key()));
    }
  } else if (json.is_primitive() && !json.is_null()) {
    node.kind = Kind::scalar;
    node.text = json.is_string() ? json.get<std::string>() : json.dump();
  }
  return node;
}

// The keys that most sites do without are written only where they say something.
void add_optional_keys(const Site& site, Json& json) {
  if (site.metrics.window_s != window_of_queries(site.tenants)) {
    json["metrics"]["window"] = format_duration(site.metrics.window_s);
  }
  if (!site.other_pods.empty()) {
    json["other_pods"] = other_pods_to_json(site.other_pods);
  }
  if (site.spare_servers > 0) {
    json["spare_servers"] = site.spare_servers;
  }
  if (!site.calendar.empty()) {
    json["calendar"] = calendar_to_json(site.calendar);
  }
  if (site.price_per_kwh) {
    json["price_per_kwh"] = tariff_to_json(*site.price_per_kwh);
  }
  if (!site.currency.empty()) {
    json["currency"] = site.currency;
  }
  if (site.co2_g_per_kwh) {
    json["co2_per_kwh"] = tariff_to_json(*site.co2_g_per_kwh);
  }
  if (!site.prometheus_url.empty()) {
    json["prometheus"] = {{"url", site.prometheus_url}};
  }
  if (!site.power_query.empty()) {
    json["queries"] = {{"power", site.power_query}};
  }
}

}  // namespace

Scenario read_site_file(const std::filesystem::path& path,
                        const std::vector<std::string>& overrides, const HistoryNeed& need,
                        const SiteFetcher& fetch) {
  return read_site_tree(load_yaml(path), path, overrides, need, fetch);
}

Scenario read_site_tree(YamlNode loaded, const std::filesystem::path& path,
                        const std::vector<std::string>& overrides, const HistoryNeed& need,
                        const SiteFetcher& fetch) {
  Scenario scenario;
  const YamlNode tree = with_overrides(std::move(loaded), overrides, scenario.warnings);
  Problems problems(path);
  const Field root(tree, problems);

  const SiteParts parts = read_all_but_history(root, tree, path, problems, scenario);
  const auto answer = [&](const DemandQuery& query) {
    if (!fetch) {
      throw ValueError("this command cannot ask Prometheus; give a `file`");
    }
    // A fault in the file is found at once, and a fetch may take minutes.
    problems.throw_if_any();
    return fetch(parts.prometheus, query);
  };
  const DemandPlaces places{path.parent_path(), answer};
  read_history(root, parts.tenants, places, need, scenario);
  read_other_pod_counts(parts.others, places, scenario);
  problems.throw_if_any();
  warn_of_idle_windows(scenario);
  for (const Tenant& tenant : scenario.site.tenants) {
    if (const std::string fault = fault_of_late_query(tenant); !fault.empty()) {
      scenario.warnings.push_back(fmt::format("tenants.{}: {}", tenant.name, fault));
    }
  }
  return scenario;
}

SiteSettings read_site_settings(const YamlNode& tree, const std::filesystem::path& path) {
  Scenario scenario;
  Problems problems(path);
  const Field root(tree, problems);
  const SiteParts parts = read_all_but_history(root, tree, path, problems, scenario);
  const Holdout holdout = read_holdout(root["holdout"], scenario.site.timezone);
  problems.throw_if_any();
  return {std::move(scenario.site), parts.prometheus, holdout};
}

YamlNode yaml_tree_of(const Json& json) {
  return tree_of(json);
}

Site site_from_json(const Json& json, const std::filesystem::path& source) {
  const YamlNode tree = tree_of(json);
  Problems problems(source);
  const Field root(tree, problems);
  // A plan runs as it was replayed, and one that lacks these keys was replayed without limits.
  Scenario scenario{
      .site = {.min_servers = 1, .min_off_s = 0, .max_power_cycles_per_day = most_power_cycles}};
  read_site_keys(root, tree, source, scenario.site);
  scenario.site.prometheus_url = root["prometheus"]["url"].read(parse_http_url).value_or("");
  for (const Field& tenant : root["tenants"].items(most_tenants)) {
    read_tenant(tenant, tenant_names(tree), scenario);
  }
  read_keys_after_tenants(root, root["other_pods"].items(most_tenants), scenario.site);
  problems.throw_if_any();
  return scenario.site;
}

Json site_to_json(const Site& site) {
  Json tenants = Json::array();
  for (const Tenant& tenant : site.tenants) {
    tenants.push_back(tenant_to_json(tenant));
  }
  Json json = {{"version", site_file_version},
               {"name", site.name},
               {"timezone", site.timezone},
               {"metrics",
                {{"interval", format_duration(site.metrics.interval_s)},
                 {"lag", format_duration(site.metrics.lag_s)}}},
               {"min_servers", site.min_servers},
               {"min_off", format_duration(site.min_off_s)},
               {"max_power_cycles_per_day", site.max_power_cycles_per_day},
               {"servers", servers_to_json(site.servers)},
               {"tenants", tenants}};
  add_optional_keys(site, json);
  return json;
}

}  // namespace edgewise
