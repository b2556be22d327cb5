#include "survey/draft/other_pod_drafts.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "survey/objects/pod_size.h"

namespace edgewise {
namespace {

std::string reservation_text(const PodSize& pod) {
  return fmt::format("{{cpu_request: {}, memory: {}{}}}", format_cpu(pod.cpu_request),
                     format_memory(pod.memory),
                     pod.extended.empty() ? "" : ", resources: " + yaml_amounts(pod.extended));
}

DraftEntry cpu_use_entry(const OtherWorkload& other, const PodSize& pod) {
  constexpr double most_cores = 10'000;
  return other.cores
             ? DraftEntry{"cpu",
                          format_cpu(std::llround(1e3 * std::clamp(*other.cores, 0.0, most_cores))),
                          "measured: what one uses while it runs"}
             : assumed_entry("cpu", format_cpu(pod.cpu_request),
                             "its request, as the fitted window shows no use");
}

}  // namespace

void add_other_pods(const OtherWorkload& other, const OtherPlacement& placement,
                    const std::vector<NodeGroup>& groups, SiteDraft& site) {
  const PodSize pod = reservation_of(*other.pod);
  if (std::ranges::none_of(groups, [&](const NodeGroup& group) {
        return placement.nodes.contains(group.nodes.front()) &&
               (group.allocatable - group.overhead).holds(pod.reservation());
      })) {
    site.warnings.push_back(fmt::format(
        "a pod of {} fits no server beside the overhead, so it is left out", other.name));
    return;
  }
  DraftItem draft = {{"name", yaml_string(other.name)},
                     {"pod", reservation_text(pod)},
                     cpu_use_entry(other, pod),
                     {.key = "count",
                      .comment = fmt::format("it had up to {:.0f}", other.most_pods),
                      .entries = {{"query", yaml_string(other.count_query)},
                                  {"history", format_duration(other.history_s)}}}};
  add_open_groups(placement.nodes, groups, draft);
  draft.push_back({"drain", std::string(drain_names()[static_cast<std::size_t>(placement.drain)])});
  DraftSource& source = site.other_sources.emplace_back(DraftSource{.id = other.id});
  if (other.count_query.empty()) {
    source.unknown = {"count", "cpu"};
  }
  site.other_pods.push_back(std::move(draft));
}

}  // namespace edgewise
