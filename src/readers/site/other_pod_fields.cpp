#include "readers/site/other_pod_fields.h"

#include <nlohmann/json.hpp>
#include <set>

#include "model/names.h"
#include "model/scheduling/site_fit.h"
#include "readers/site/placement_fields.h"
#include "readers/site/resource_fields.h"

namespace edgewise {
namespace {

OtherPods read_other_workload(const Field& field, const Site& site) {
  field.allow_keys({"name", "pod", "cpu", "count", "servers", "drain"});
  const auto cpu = [](const Field& value) { return value.read(parse_cpu, "0", "10000"); };
  const Field pod = field.required("pod", "{cpu_request: 4, memory: 2Gi}");
  pod.allow_keys({"cpu_request", "memory", "resources"});
  OtherPods other{.name = field.required("name", "nightly-backup").read(parse_name).value_or(""),
                  .pod = {.cpu_request = cpu(pod.required("cpu_request", "4")).value_or(0),
                          .memory = pod.required("memory", "2Gi").read(parse_memory).value_or(0),
                          .extended = read_extended_resources(pod["resources"])},
                  .server_groups = read_server_groups(field["servers"], site)};
  other.cpu_use = cpu(field["cpu"]).value_or(other.pod.cpu_request);
  if (const auto drain = field["drain"].choice(drain_names())) {
    other.drain = static_cast<Drain>(*drain);
  }
  if (other.drain == Drain::surge) {
    field["drain"].reject("no pod is added to a workload that is no tenant; write evict");
  }
  const Tenant placed = as_tenant(other);
  if (!site.servers.empty() && std::ranges::none_of(site.servers, [&](const Server& server) {
        return may_run_on(placed, server);
      })) {
    pod.reject("it fits no server that it may use; make it smaller, or open a larger group to it");
  }
  return other;
}

}  // namespace

std::vector<OtherPods> read_other_pods(const std::vector<Field>& items, const Site& site) {
  std::set<std::string> names;
  for (const Tenant& tenant : site.tenants) {
    names.insert(tenant.name);
  }
  std::vector<OtherPods> others;
  for (const Field& item : items) {
    const OtherPods& other = others.emplace_back(read_other_workload(item, site));
    if (!other.name.empty() && !names.insert(other.name).second) {
      item["name"].reject("a tenant or another workload has this name; give each its own");
    }
  }
  return others;
}

Json other_pods_to_json(const std::vector<OtherPods>& others) {
  Json all = Json::array();
  for (const OtherPods& other : others) {
    Json json = {{"name", other.name},
                 {"pod",
                  {{"cpu_request", format_cpu(other.pod.cpu_request)},
                   {"memory", format_memory(other.pod.memory)}}},
                 {"cpu", format_cpu(other.cpu_use)},
                 {"drain", drain_names()[static_cast<std::size_t>(other.drain)]}};
    if (!other.pod.extended.empty()) {
      json["pod"]["resources"] = extended_resources_to_json(other.pod.extended);
    }
    if (!other.server_groups.empty()) {
      json["servers"] = other.server_groups;
    }
    all.push_back(std::move(json));
  }
  return all;
}

}  // namespace edgewise
