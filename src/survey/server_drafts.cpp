#include "survey/server_drafts.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

namespace edgewise {
namespace {

struct LoadedNode {
  ClusterNode node;
  Resources overhead;

  bool stays_on() const { return !node.reasons_to_keep_on.empty(); }
  Resources room() const { return node.allocatable - overhead; }
};

const ClusterDeployment* deployment_of(const ClusterPod& pod, const Inventory& inventory) {
  const auto found = std::ranges::find_if(inventory.deployments, [&](const ClusterDeployment& one) {
    return one.name == pod.deployment && one.kubernetes_namespace == pod.kubernetes_namespace;
  });
  return found == inventory.deployments.end() ? nullptr : &*found;
}

// Only a Deployment's rules are known, so another's pod is not taken to move, nor is one that
// keeps apart from its fellows.
void move_to_a_lasting_node(const ClusterPod& pod, const ClusterDeployment* owner, LoadedNode& home,
                            std::vector<LoadedNode>& nodes) {
  LoadedNode* roomiest = nullptr;
  for (LoadedNode& other : nodes) {
    const bool takes_it =
        owner != nullptr && !owner->is_one_a_node && owner->nodes.contains(other.node.name);
    if (takes_it && other.stays_on() && other.room().holds(pod.requests) &&
        (roomiest == nullptr || other.room().cpu > roomiest->room().cpu)) {
      roomiest = &other;
    }
  }
  if (roomiest) {
    home.overhead -= pod.requests;
    roomiest->overhead += pod.requests;
  } else {
    home.node.reasons_to_keep_on.insert(
        fmt::format("it runs {}/{}", pod.kubernetes_namespace, pod.name));
  }
}

void add_overhead(const Inventory& inventory, const std::vector<const ClusterDeployment*>& tenants,
                  std::vector<LoadedNode>& nodes) {
  std::vector<std::tuple<const ClusterPod*, const ClusterDeployment*, LoadedNode*>> movable;
  for (const ClusterPod& pod : inventory.pods) {
    const ClusterDeployment* owner = deployment_of(pod, inventory);
    const auto home =
        std::ranges::find(nodes, pod.node, [](const LoadedNode& one) { return one.node.name; });
    if (home == nodes.end() || std::ranges::find(tenants, owner) != tenants.end()) {
      continue;
    }
    home->overhead += pod.requests;
    if (!pod.is_per_node) {
      movable.emplace_back(&pod, owner, &*home);
    }
  }
  // Those that cannot move go first, since the servers that they keep on may take the others.
  std::ranges::stable_partition(movable,
                                [](const auto& one) { return std::get<1>(one) == nullptr; });
  for (const auto& [pod, owner, home] : movable) {
    if (!home->stays_on()) {
      move_to_a_lasting_node(*pod, owner, *home, nodes);
    }
  }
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
  return {"overhead",
          fmt::format("{{cpu: {}, memory: {}}}", format_cpu(cpu), format_memory(memory)),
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

std::vector<NodeGroup> group_nodes(const Inventory& inventory,
                                   const std::vector<const ClusterDeployment*>& tenants,
                                   std::vector<std::string>& warnings) {
  std::vector<LoadedNode> nodes;
  for (const ClusterNode& node : inventory.nodes) {
    if (node.is_ready && node.allocatable.cpu > 0) {
      nodes.push_back({node});
    } else {
      warnings.push_back(fmt::format("the node {} is not ready, and is left out", node.name));
    }
  }
  add_overhead(inventory, tenants, nodes);

  std::vector<NodeGroup> groups;
  std::map<std::tuple<Millicores, Bytes, std::int64_t, std::string, std::vector<bool>>, std::size_t>
      group_of_kind;
  for (const auto& [node, overhead] : nodes) {
    const Resources size{node.allocatable.cpu, rounded_memory(node.allocatable.memory),
                         node.allocatable.pods};
    std::vector<bool> takes_tenant;
    takes_tenant.reserve(tenants.size());
    for (const ClusterDeployment* tenant : tenants) {
      takes_tenant.push_back(tenant->nodes.contains(node.name));
    }
    // A server that stays on has its own reasons and its own overhead, so it is a group alone.
    const std::string alone = node.reasons_to_keep_on.empty() ? "" : node.name;
    const auto [kind, is_new] = group_of_kind.try_emplace(
        {size.cpu, size.memory, size.pods, alone, takes_tenant}, groups.size());
    if (is_new) {
      groups.push_back(
          {.name = fmt::format("{}-{}", alone.empty() ? "pool" : "always-on", groups.size() + 1),
           .allocatable = size,
           .reasons_to_keep_on = node.reasons_to_keep_on});
    }
    NodeGroup& group = groups[kind->second];
    group.nodes.push_back(node.name);
    group.overhead = {std::max(group.overhead.cpu, overhead.cpu),
                      std::max(group.overhead.memory, overhead.memory),
                      std::max(group.overhead.pods, overhead.pods)};
  }
  return groups;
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
