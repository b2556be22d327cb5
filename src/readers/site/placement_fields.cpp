#include "readers/site/placement_fields.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <utility>

#include "model/scheduling/site_fit.h"

namespace edgewise {
namespace {

// One name may stand for a list of one.
std::vector<std::string> read_names(const Field& field,
                                    const std::vector<std::string_view>& known) {
  constexpr std::size_t most_names = 2000;
  const bool is_one_name = field.present() && !field.is_list();
  std::vector<std::string> names;
  for (const Field& item : is_one_name ? std::vector{field} : field.items(most_names)) {
    if (const auto name = item.choice(known)) {
      names.emplace_back(known[*name]);
    }
  }
  return names;
}

std::vector<std::string_view> group_names(const Site& site) {
  std::vector<std::string_view> groups;
  for (const Server& server : site.servers) {
    if (groups.empty() || groups.back() != server.group) {
      groups.emplace_back(server.group);
    }
  }
  return groups;
}

std::vector<std::string_view> taints_policy_names() {
  return {"Ignore", "Honor"};
}

TenantsByDomain read_counted_pods(const Field& rule, const std::vector<std::string_view>& tenants,
                                  const Site& site, const Tenant& tenant) {
  TenantsByDomain pods{.topology_key = rule["topology_key"].text().value_or(hostname_key),
                       .tenants = read_names(rule["tenants"], tenants)};
  if (!rule["tenants"].present()) {
    pods.tenants = {tenant.name};
  }
  if (pods.topology_key != hostname_key &&
      std::ranges::none_of(site.servers, [&](const Server& server) {
        return server.labels.contains(pods.topology_key);
      })) {
    rule["topology_key"].reject("no server group has this label; add it to their `labels`");
  }
  return pods;
}

void read_rules_between_pods(const Field& field, const std::vector<std::string_view>& tenants,
                             const Site& site, Tenant& tenant) {
  constexpr std::size_t most_rules = 32;
  for (const Field& rule : field["anti_affinity"].items(most_rules)) {
    rule.allow_keys({"topology_key", "tenants"});
    tenant.anti_affinity.push_back(read_counted_pods(rule, tenants, site, tenant));
  }
  for (const Field& rule : field["topology_spread"].items(most_rules)) {
    rule.allow_keys({"topology_key", "tenants", "max_skew", "min_domains", "node_taints_policy",
                     "empty_domains"});
    constexpr int most = std::numeric_limits<int>::max();
    tenant.topology_spread.push_back(
        {.pods = read_counted_pods(rule, tenants, site, tenant),
         .max_skew = rule["max_skew"].integer(1, most).value_or(1),
         .min_domains = rule["min_domains"].integer(1, most).value_or(1),
         .honors_taints = rule["node_taints_policy"].choice(taints_policy_names()) == 1,
         .empty_domains = rule["empty_domains"].integer(0, most).value_or(0)});
  }
}

Json counted_pods_to_json(const TenantsByDomain& pods) {
  return {{"topology_key", pods.topology_key}, {"tenants", pods.tenants}};
}

// The count of a tenant that another tool scales cannot be raised for a drain.
Drain default_drain(const Tenant& tenant) {
  return tenant.is_kept() ? Drain::evict : Drain::surge;
}

}  // namespace

std::vector<std::string> read_server_groups(const Field& field, const Site& site) {
  return read_names(field, group_names(site));
}

void read_placement(const Field& field, const std::vector<std::string_view>& tenants,
                    Scenario& scenario, Tenant& tenant) {
  const Site& site = scenario.site;
  tenant.server_groups = read_server_groups(field["servers"], site);
  read_rules_between_pods(field, tenants, site, tenant);
  const auto drain = field["drain"].choice(drain_names());
  tenant.drain = drain ? static_cast<Drain>(*drain) : default_drain(tenant);
  if (tenant.is_kept() && tenant.drain == Drain::surge) {
    field["drain"].reject("with `scale: keep` no pod can be added for a drain; write evict");
  }
  tenant.min_available = field["min_available"].integer(0, tenant.max_replicas).value_or(0);
  tenant.spread = field["spread"].integer(1, tenant.max_replicas).value_or(1);
  const auto open = std::ranges::count_if(
      site.servers, [&](const Server& server) { return is_open_to(tenant, server); });
  if (open == 0 && !site.servers.empty()) {
    field["servers"].reject(
        tenant.topology_spread.empty()
            ? "every server that it might use is dedicated to another tenant; open a group to it"
            : "no server that it might use has the labels of its topology_spread; add them");
  } else if (open > 0 && tenant.spread > open) {
    field["spread"].reject(fmt::format("the tenant may run on only {} servers; lower it", open));
  }
  if (tenant.min_replicas < tenant.spread && field["replicas"]["min"].present()) {
    scenario.warnings.push_back(
        fmt::format("{0} spans {1} servers, so its replicas.min is taken to be {1}", tenant.name,
                    tenant.spread));
  }
  tenant.min_replicas = std::max(tenant.min_replicas, tenant.spread);
}

void add_placement_to_json(const Tenant& tenant, Json& json) {
  if (!tenant.server_groups.empty()) {
    json["servers"] = tenant.server_groups;
  }
  if (tenant.spread > 1) {
    json["spread"] = tenant.spread;
  }
  if (tenant.min_available > 0) {
    json["min_available"] = tenant.min_available;
  }
  for (const TenantsByDomain& rule : tenant.anti_affinity) {
    json["anti_affinity"].push_back(counted_pods_to_json(rule));
  }
  for (const TopologySpread& rule : tenant.topology_spread) {
    Json spread = counted_pods_to_json(rule.pods);
    spread.update({{"max_skew", rule.max_skew},
                   {"min_domains", rule.min_domains},
                   {"node_taints_policy", taints_policy_names()[rule.honors_taints ? 1 : 0]},
                   {"empty_domains", rule.empty_domains}});
    json["topology_spread"].push_back(spread);
  }
  if (tenant.drain != default_drain(tenant)) {
    json["drain"] = drain_names()[static_cast<std::size_t>(tenant.drain)];
  }
}

}  // namespace edgewise
