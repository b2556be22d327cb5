#include "survey/metrics/measured_power.h"

#include <set>

#include "cluster/prometheus/node_series.h"

namespace edgewise {
namespace {

// A boot runs the fans at full speed, and a meter lags behind.
constexpr Seconds settling_s = 10 * minute_s;

std::map<std::string, ValuesByTime> cores_by_node(Prometheus& prometheus, const NodeNames& names,
                                                  const QueryRange& range) {
  constexpr const char* query =
      R"(sum by (node, instance) (max by (node, instance, namespace, pod, container) (rate(container_cpu_usage_seconds_total{container!="",container!="POD"}[2m]))))";
  std::map<std::string, ValuesByTime> cores;
  for (LabelledSeries& series : prometheus.range(query, range)) {
    const std::string named = names.node_at(series.labels["node"]);
    cores[named.empty() ? names.node_at(series.labels["instance"]) : named].merge(
        values_by_time(series));
  }
  return cores;
}

PowerReadings readings_of(const ValuesByTime& watts, const ValuesByTime& cores, double all_cores,
                          const std::set<UnixTime>& scraped) {
  PowerReadings readings;
  for (const auto& [time, drawn] : watts) {
    const auto around = [middle = time](const auto& times) {
      return std::distance(times.lower_bound(middle - settling_s),
                           times.upper_bound(middle + settling_s));
    };
    if (cores.contains(time) && around(cores) == around(scraped)) {
      readings.on.push_back({cores.at(time) / all_cores, drawn});
    } else if (around(cores) == 0 && scraped.contains(time)) {
      readings.unseen.push_back(drawn);
    }
  }
  return readings;
}

}  // namespace

PowerByNode fetch_power(Prometheus& prometheus, const std::string& watts_query,
                        const Inventory& inventory, const Lookback& lookback) {
  // A series for each node would otherwise make a reply past the limit.
  constexpr std::size_t many_nodes = 200;
  const QueryRange range =
      range_of(lookback, inventory.nodes.size() > many_nodes ? settling_s : use_step_s);
  const auto watts = prometheus.range(watts_query, range);
  auto cores = cores_by_node(prometheus, inventory.node_names, range);
  // A node is off if it is missing while cAdvisor's series of others are there.
  std::set<UnixTime> scraped;
  for (const auto& [node, values] : cores) {
    for (const auto& [time, value] : values) {
      scraped.insert(time);
    }
  }
  PowerByNode power;
  for (const ClusterNode& node : inventory.nodes) {
    const LabelledSeries* drawn = series_of_node(watts, node.name);
    if (drawn != nullptr && node.allocatable.cpu > 0) {
      power[node.name] = readings_of(values_by_time(*drawn), cores[node.name],
                                     to_cores(node.allocatable.cpu), scraped);
    }
  }
  return power;
}

}  // namespace edgewise
