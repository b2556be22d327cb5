#include "readers/site/other_pod_fields.h"

#include <fmt/format.h>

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

// Prometheus has no series for a workload while it has no pod, so an export may have no zeros.
bool leaves_out_zeros(const Series& counts) {
  return std::ranges::count(counts.values, std::optional(0.0)) == 0;
}

Series with_zeros(Series counts, const History& history) {
  for (std::optional<double>& count : counts.values) {
    count = count.value_or(0);
  }
  if (counts.start > history.start + counts.interval_s) {
    counts.values.insert(counts.values.begin(), 0.0);
    counts.start -= counts.interval_s;
  }
  if (counts.end() < history.start + history.length_s - counts.interval_s) {
    counts.values.emplace_back(0.0);
  }
  return counts;
}

void check_counts(const Field& field, const Series& counts, Scenario& scenario) {
  const bool is_sparse = leaves_out_zeros(counts);
  // A nightly job's export may begin and end a day from the history's ends.
  const bool has_days =
      is_sparse ? check_coverage(field, counts, scenario, day_s + hour_s, "it has no pod")
                : check_coverage(field, counts, scenario);
  if (!has_days) {
    return;
  }
  if (std::ranges::max(counts.values) > most_replicas * counts.interval_s) {
    field.reject(
        fmt::format("it is past the limit of {} pods; check that it counts pods", most_replicas));
  } else if (is_sparse && counts.interval_s > hour_s && !field["interval"].present()) {
    field.reject(fmt::format(
        "its rows are {} apart and none is zero, so it does not show how long the pods ran; set "
        "`interval` to the step of the export",
        format_duration(counts.interval_s)));
  }
}

}  // namespace

void read_other_pod_counts(const std::vector<Field>& items, const DemandPlaces& places,
                           Scenario& scenario) {
  History& history = scenario.history;
  for (const Field& item : items) {
    const Field field = item.required("count", "{file: pods.csv}");
    const auto counts = read_pod_counts(item, field, places, scenario.site.timezone, true);
    if (counts && history.length_s > 0) {
      check_counts(field, *counts, scenario);
      history.other_pods.emplace_back(
          leaves_out_zeros(*counts) ? with_zeros(*counts, history) : *counts, history.start, 1);
    }
  }
}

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
