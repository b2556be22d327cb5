#include "survey/draft/server_drafts.h"

#include <fmt/format.h>

#include <algorithm>

#include "model/scheduling/fit.h"

namespace edgewise {
namespace {

// The most that a site file takes.
constexpr Millicores most_cpu = 10'000'000;
constexpr std::int64_t most_pods = 10'000;

// Disks of one model differ a little, so a group has the least of its nodes'.
constexpr const char* disk = "ephemeral-storage";

std::set<std::string> topology_keys(const Placement& placement) {
  std::set<std::string> keys;
  for (const TenantPlacement& tenant : placement.tenants) {
    for (const TenantsByDomain& rule : tenant.anti_affinity) {
      keys.insert(rule.topology_key);
    }
    for (const TopologySpread& rule : tenant.topology_spread) {
      keys.insert(rule.pods.topology_key);
    }
  }
  keys.erase(hostname_key);
  return keys;
}

Resources only_what_is_asked_for(Resources resources, const Resources& asked) {
  std::erase_if(resources.extended,
                [&](const auto& amount) { return !asked.extended.contains(amount.first); });
  return resources;
}

// Servers of one model report slightly different amounts of memory.
Bytes rounded_memory(Bytes memory) {
  constexpr Bytes grain = 64 << 20;
  return std::max(memory / grain * grain, Bytes{1} << 20);
}

DraftEntry overhead_entry(const NodeGroup& group) {
  constexpr Bytes mebibyte = 1 << 20;
  const Millicores cpu = std::min(group.overhead.cpu, group.allocatable.cpu - 1);
  const Bytes memory = std::min((group.overhead.memory + mebibyte - 1) / mebibyte * mebibyte,
                                group.allocatable.memory - mebibyte);
  auto extended = group.overhead.extended;
  for (auto& [name, amount] : extended) {
    amount = std::min(amount, group.allocatable.amount_of(name));
  }
  return {"overhead",
          fmt::format("{{cpu: {}, memory: {}{}}}", format_cpu(cpu), format_memory(memory),
                      extended.empty() ? "" : ", resources: " + yaml_amounts(extended)),
          fmt::format("{} pod{} of no tenant", group.overhead.pods,
                      group.overhead.pods == 1 ? "" : "s")};
}

DraftEntry blank_power(const std::string& anchor) {
  return entry_to_fill_in("power", anchor + "{idle: FILL_IN, peak: FILL_IN}",
                          "watts with no load and with full load, such as 60W and 160W");
}

DraftEntry power_entry(const std::vector<PowerPoint>& points, const std::string& anchor) {
  const auto line = regress_power(points);
  if (!line) {
    return blank_power(anchor);
  }
  const std::string value =
      fmt::format("{}{{idle: {:.0f}W, peak: {:.0f}W}}", anchor, line->idle, line->peak);
  const std::string source =
      fmt::format("fitted to the metric, at up to {:.0f}% busy", 100 * line->highest_busy);
  constexpr double near_enough_to_full = 0.7;
  return line->highest_busy < near_enough_to_full
             ? assumed_entry("power", value, "peak is extrapolated; " + source)
             : DraftEntry{"power", value, source};
}

DraftEntry boot_entry() {
  return assumed_entry("boot", "3m", "from power-on to Ready; remove it if they may not go off");
}

}  // namespace

std::vector<NodeGroup> group_nodes(const Placement& placement,
                                   const std::vector<NamedWorkload>& tenants) {
  Resources asked;
  for (const NamedWorkload& tenant : tenants) {
    asked += tenant.workload->new_pod.requests;
  }
  for (const OtherPlacement& other : placement.others) {
    asked += other.pod->requests;
  }
  const std::set<std::string> keys = topology_keys(placement);
  std::vector<NodeGroup> groups;
  std::map<std::string, std::size_t> group_of_kind;
  for (const auto& [node, overhead, reasons] : placement.nodes) {
    NodeGroup own;
    own.name = fmt::format("{}-{}", reasons.empty() ? "pool" : "always-on", groups.size() + 1);
    own.allocatable = only_what_is_asked_for(node->allocatable, asked);
    own.reasons_to_keep_on = reasons;
    Resources& size = own.allocatable;
    size.cpu = std::min(size.cpu, most_cpu);
    size.memory = rounded_memory(size.memory);
    size.pods = std::min(size.pods, most_pods);
    for (const std::string& key : keys) {
      if (node->labels.contains(key)) {
        own.labels[key] = text_of(node->labels, {key.c_str()});
      }
    }
    auto devices = size.extended;
    devices.erase(disk);
    // A server that stays on has its own reasons and its own overhead, so it is a group alone.
    Json kind = {size.cpu, size.memory, size.pods,
                 devices,  own.labels,  reasons.empty() ? "" : node->name};
    for (const TenantPlacement& tenant : placement.tenants) {
      kind.push_back(tenant.nodes.contains(node->name));
    }
    for (const OtherPlacement& other : placement.others) {
      kind.push_back(other.nodes.contains(node->name));
    }
    const auto [place, is_new] = group_of_kind.try_emplace(kind.dump(), groups.size());
    if (is_new) {
      groups.push_back(own);
    }
    NodeGroup& group = groups[place->second];
    group.nodes.push_back(node->name);
    group.allocatable.set(disk, std::min(group.allocatable.amount_of(disk), size.amount_of(disk)));
    group.overhead = most_of_each(group.overhead, only_what_is_asked_for(overhead, asked));
  }
  return groups;
}

void add_open_groups(const std::set<std::string>& nodes, const std::vector<NodeGroup>& groups,
                     DraftItem& draft) {
  std::vector<std::string> open;
  for (const NodeGroup& group : groups) {
    if (nodes.contains(group.nodes.front())) {
      open.push_back(group.name);
    }
  }
  if (!open.empty() && open.size() < groups.size()) {
    draft.push_back(
        {"servers", yaml_list(open), "by its rules, its volumes and the nodes' taints and sizes"});
  }
}

std::vector<DraftItem> server_drafts(const std::vector<NodeGroup>& groups,
                                     const std::map<std::string, std::vector<PowerPoint>>& power) {
  const auto size_of = [](const NodeGroup& group) {
    return fmt::format("power-{}-{}", format_cpu(group.allocatable.cpu),
                       format_memory(group.allocatable.memory));
  };
  std::map<std::string, std::vector<PowerPoint>> points_by_size;
  for (const NodeGroup& group : groups) {
    std::vector<PowerPoint>& points = points_by_size[size_of(group)];
    for (const std::string& node : group.nodes) {
      if (const auto own = power.find(node); own != power.end()) {
        points.insert(points.end(), own->second.begin(), own->second.end());
      }
    }
  }
  std::vector<DraftItem> drafts;
  std::set<std::string> sizes_written;
  for (const NodeGroup& group : groups) {
    const std::string size = size_of(group);
    DraftItem draft = {{"name", group.name},
                       {"nodes", yaml_list(group.nodes)},
                       {"cpu", format_cpu(group.allocatable.cpu)},
                       {"memory", format_memory(group.allocatable.memory)},
                       {"max_pods", std::to_string(std::max<std::int64_t>(
                                        1, group.allocatable.pods - group.overhead.pods))},
                       overhead_entry(group)};
    if (!group.allocatable.extended.empty()) {
      draft.push_back({"resources", yaml_amounts(group.allocatable.extended)});
    }
    if (!group.labels.empty()) {
      draft.push_back({"labels", yaml_map(group.labels)});
    }
    draft.push_back(
        sizes_written.insert(size).second
            ? power_entry(points_by_size[size], fmt::format("&{} ", size))
            : assumed_entry("power", '*' + size, "as for the servers of this size above"));
    draft.push_back(group.reasons_to_keep_on.empty()
                        ? boot_entry()
                        : DraftEntry{"keep_on", "true",
                                     fmt::format("{}", fmt::join(group.reasons_to_keep_on, "; "))});
    drafts.push_back(std::move(draft));
  }
  return drafts;
}

DraftItem blank_server_draft() {
  return {{"name", "edge"},
          assumed_entry("count", "4", "no cluster was read"),
          assumed_entry("cpu", "8", "allocatable cores"),
          assumed_entry("memory", "16Gi", "allocatable"),
          blank_power(""),
          boot_entry()};
}

}  // namespace edgewise
