#include "survey/metrics/power_presets.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "model/spelling.h"

namespace edgewise {
namespace {

struct PowerMetric {
  std::string_view preset;
  std::string_view series;
  std::string_view watts = "max by ({0}) ({1})";  // by a label, from the series
};

// Only what measures the whole server. RAPL leaves out the fans, disks and power supplies, and
// other hwmon chips are a GPU's or a battery's. Where a server has several readings, the largest is
// the whole. A BMC comes first, as it also reports while the server is off.
constexpr std::array<PowerMetric, 7> power_metrics = {{
    {"ipmi", "ipmi_dcmi_power_consumption_watts"},
    {"ipmi", R"(ipmi_power_watts{name=~"Pwr Consumption|System Power"})"},
    {"redfish", "idrac_power_control_consumed_watts"},
    {"redfish", "redfish_chassis_power_average_consumed_watts"},
    {"kepler", "kepler_platform_watts"},
    {"node-exporter", R"(node_hwmon_power_average_watt{chip=~".*acpi000d.*"})"},
    // Before 0.10. Another source is a model's estimate, and the idle part may be switched off.
    {"kepler", R"(kepler_node_platform_joules_total{source=~"acpi|redfish|hmc"})",
     R"(sum by ({0}) (rate({1}[2m])) and on ({0}) kepler_node_platform_joules_total{{mode="idle"}})"},
}};

using NodeByValue = std::map<std::string, std::string>;

struct TiedMetric {
  const PowerMetric* metric = nullptr;
  std::string label;
  NodeByValue nodes;
  std::size_t count = 0;  // of different nodes
};

std::string label_in(const LabelledSeries& series, const std::string& label) {
  const auto found = series.labels.find(label);
  return found == series.labels.end() ? "" : found->second;
}

// One exporter may ask many BMCs. A label that names the node on which it runs is then on all.
bool stands_for_several_servers(const std::vector<LabelledSeries>& all, const std::string& label,
                                const NodeByValue& nodes) {
  std::map<std::pair<std::string, UnixTime>, std::set<std::string>> targets;
  for (const LabelledSeries& series : all) {
    if (const auto node = nodes.find(label_in(series, label)); node != nodes.end()) {
      for (const UnixTime time : series.times) {
        targets[{node->first, time}].insert(fmt::format("{} {} {}", label_in(series, "instance"),
                                                        label_in(series, "exported_instance"),
                                                        label_in(series, "target")));
      }
    }
  }
  const auto shared =
      std::ranges::count_if(targets, [](const auto& at) { return at.second.size() > 1; });
  return 2 * shared > std::ssize(targets);
}

TiedMetric tie_to_nodes(const PowerMetric& metric, const std::vector<LabelledSeries>& all,
                        const NodeNames& names) {
  TiedMetric best;
  for (const std::string label : {"node", "node_name", "nodename", "kubernetes_node", "hostname",
                                  "host", "exported_instance", "target", "instance"}) {
    NodeByValue nodes;
    std::set<std::string> different;
    for (const LabelledSeries& series : all) {
      if (const std::string node = names.node_at(label_in(series, label)); !node.empty()) {
        nodes[label_in(series, label)] = node;
        different.insert(node);
      }
    }
    if (different.size() > best.count && !stands_for_several_servers(all, label, nodes)) {
      best = {&metric, label, nodes, different.size()};
    }
  }
  return best;
}

std::string pattern_of_value(const std::string& value) {
  std::string pattern;
  for (const char c : value) {
    pattern += c == '.' || c == '[' || c == ']' ? fmt::format(R"(\\{})", c) : std::string(1, c);
  }
  return pattern;
}

// The controller knows only the nodes' names, so an address is turned into one in the query.
std::string promql_of(const TiedMetric& tied) {
  std::string query =
      fmt::format(fmt::runtime(tied.metric->watts), tied.label, tied.metric->series);
  const bool has_names = std::ranges::all_of(tied.nodes, [](const auto& entry) {
    return entry.first == entry.second || entry.first.starts_with(entry.second + ':');
  });
  if (has_names && tied.nodes.size() == tied.count) {
    return query;
  }
  for (const auto& [value, node] : tied.nodes) {
    query = fmt::format(R"(label_replace({}, "node", "{}", "{}", "{}"))", query, node, tied.label,
                        pattern_of_value(value));
  }
  return fmt::format("max by (node) ({})", query);
}

std::string relabelling_note(const PowerMetric& metric, const LabelledSeries& example) {
  const std::string label = example.labels.contains("target") ? "target" : "instance";
  return fmt::format(
      "{} has watts, but no label says of which node: one series has {}=\"{}\", as a BMC's would. "
      "Give each of its targets the label `node` with the node's name, in static_configs or by "
      "relabel_configs; or give a --power-query that adds it with label_replace",
      metric.series.substr(0, metric.series.find('{')), label, excerpt(label_in(example, label)));
}

}  // namespace

std::vector<std::string_view> power_preset_names() {
  std::vector<std::string_view> names;
  for (const PowerMetric& metric : power_metrics) {
    if (std::ranges::count(names, metric.preset) == 0) {
      names.push_back(metric.preset);
    }
  }
  return names;
}

PowerQuery find_power_query(Prometheus& prometheus, const NodeNames& nodes, std::string_view preset,
                            const Lookback& lookback, std::vector<std::string>& warnings) {
  TiedMetric best;
  std::vector<std::string> notes;
  const QueryRange range = coarse_range_of(lookback);
  for (const PowerMetric& metric : power_metrics) {
    if (!preset.empty() && preset != metric.preset) {
      continue;
    }
    // A BMC that cannot measure reports zero. One that has stopped reporting is of no more use.
    std::vector<LabelledSeries> all = prometheus.range(fmt::format("{} > 0", metric.series), range);
    if (std::ranges::none_of(all, [&](const LabelledSeries& series) {
          return !series.times.empty() && series.times.back() >= lookback.end - day_s;
        })) {
      continue;
    }
    const TiedMetric tied = tie_to_nodes(metric, all, nodes);
    if (tied.count == 0) {
      notes.push_back(relabelling_note(metric, all.front()));
    } else if (tied.count > best.count && has_data(prometheus, promql_of(tied), lookback)) {
      best = tied;
    }
  }
  if (best.metric != nullptr) {
    return {promql_of(best), best.metric->preset};
  }
  if (notes.empty() && !preset.empty()) {
    notes.push_back(
        fmt::format("--power-preset: Prometheus has no watts of a whole server from {}, so power "
                    "is not measured",
                    preset));
  }
  warnings.insert(warnings.end(), notes.begin(), notes.end());
  return {};
}

}  // namespace edgewise
