#include "survey/draft/server_drafts.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cluster/kubernetes/wake_test_record.h"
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

std::string watts_text(const PowerFit& fit) {
  std::string text = fmt::format("{{idle: {:.0f}W, peak: {}", fit.idle,
                                 fit.peak ? fmt::format("{:.0f}W", *fit.peak) : blank_value);
  if (fit.standby) {
    text += fmt::format(", standby: {:.0f}W", *fit.standby);
  }
  std::vector<std::string> points;
  points.reserve(fit.curve.size());
  for (const auto& [load, watts] : fit.curve) {
    points.push_back(fmt::format("{:.0f}%: {:.0f}W", 100 * load, watts));
  }
  return text + (points.empty() ? "}" : fmt::format(", curve: {{{}}}}}", fmt::join(points, ", ")));
}

DraftEntry power_entry(const PowerReadings& readings, const std::string& anchor) {
  constexpr double near_enough_to_idle = 0.2;
  constexpr double near_enough_to_full = 0.7;
  const auto fit = fit_power(readings);
  if (!fit) {
    return blank_power(anchor);
  }
  const std::string value = anchor + watts_text(*fit);
  const std::string source = fmt::format("metered at {:.0f}% to {:.0f}% busy",
                                         100 * fit->lowest_load, 100 * fit->highest_load);
  if (!fit->peak) {
    return entry_to_fill_in("power", value,
                            "watts with full load, which the meter does not show; " + source);
  }
  std::vector<std::string_view> unreached;
  if (fit->lowest_load > near_enough_to_idle) {
    unreached.emplace_back("idle");
  }
  if (fit->highest_load < near_enough_to_full) {
    unreached.emplace_back("peak");
  }
  return unreached.empty() ? DraftEntry{"power", value, source}
                           : assumed_entry("power", value,
                                           fmt::format("{} extrapolated; {}",
                                                       fmt::join(unreached, " and "), source));
}

DraftEntry boot_entry(const std::vector<Seconds>& measured_s) {
  if (measured_s.empty()) {
    return assumed_entry("boot", "3m", "from power-on to Ready; remove it if they may not go off");
  }
  return {"boot", format_duration(std::ceil(std::ranges::max(measured_s))),
          "the longest that was measured; remove it if they may not go off"};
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
    if (const auto boot_s = wake_test_of(*node).boot_s) {
      group.boots_s.push_back(*boot_s);
    }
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
                                     const PowerByNode& power) {
  const auto size_of = [](const NodeGroup& group) {
    return fmt::format("power-{}-{}", format_cpu(group.allocatable.cpu),
                       format_memory(group.allocatable.memory));
  };
  std::map<std::string, PowerReadings> readings_by_size;
  for (const NodeGroup& group : groups) {
    PowerReadings& all = readings_by_size[size_of(group)];
    for (const std::string& node : group.nodes) {
      if (const auto own = power.find(node); own != power.end()) {
        std::ranges::copy(own->second.on, std::back_inserter(all.on));
        std::ranges::copy(own->second.unseen, std::back_inserter(all.unseen));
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
    draft.push_back(sizes_written.insert(size).second
                        ? power_entry(readings_by_size[size], fmt::format("&{} ", size))
                        : assumed_entry("power", '*' + size, shared_power_note));
    draft.push_back(group.reasons_to_keep_on.empty()
                        ? boot_entry(group.boots_s)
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
          boot_entry({})};
}

}  // namespace edgewise
