#include "policy/drain/workloads.h"

#include <algorithm>

#include "policy/control_options.h"

namespace edgewise {

Workloads::Workloads(const PodLayout& layout, std::span<const ServerObservation> nodes,
                     const Tenants& tenants, Seconds now)
    : layout_(&layout), nodes_(layout.nodes), now_(now), entries_(layout.workloads.size()) {
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    nodes_[node].state = nodes[node].state;
    nodes_[node].cordoned = nodes[node].cordoned;
    nodes_[node].kept_on = nodes[node].kept_on;
  }
  for (std::size_t index = 0; index < layout.pods.size(); ++index) {
    if (const PodObservation& pod = layout.pods[index]; !pod.is_ending) {
      Entry& entry = entries_[pod.workload];
      entry.pods.push_back(index);
      entry.ready += pod.is_ready ? 1 : 0;
      entry.placed += pod.node ? 1 : 0;
    }
  }
  for (std::size_t index = 0; index < entries_.size(); ++index) {
    Entry& entry = entries_[index];
    entry.seen = &layout.workloads[index];
    entry.why_hands_off = entry.seen->why_hands_off;
    if (const std::optional<std::size_t> tenant = entry.seen->tenant) {
      const TenantObservation& seen = tenants.seen[*tenant];
      entry.why_hands_off = seen.deployment.why_hands_off;
      entry.ordered = tenants.orders.empty() ? 0 : tenants.orders[*tenant].least;
      if (seen.needed > 0 && entry.ordered > 0) {
        entry.must_have = std::min(*seen.needed, entry.ordered);
      }
    }
    list_waiting_pods(entry);
  }
  std::ranges::stable_sort(waiting_, {}, [&](std::size_t index) { return pod(index).created; });
}

void Workloads::list_waiting_pods(const Entry& workload) {
  std::vector<std::size_t>& waiting = workload.seen->is_controller ? waiting_copies_ : waiting_;
  int wanted = workload.must_have ? *workload.must_have - workload.placed : most_replicas;
  // A rollout makes progress as long as one new pod at a time has a place.
  if (workload.seen->is_rolling_out && workload.placed == workload.ready) {
    wanted = std::max(wanted, 1);
  }
  for (const std::size_t index : workload.pods) {
    if (!pod(index).node && !pod(index).is_gated && wanted-- > 0) {
      waiting.push_back(index);
    }
  }
}

std::optional<std::size_t> Workloads::find(std::string_view name) const {
  const auto found = std::ranges::find(entries_, name, &Entry::name);
  return found == entries_.end() ? std::nullopt
                                 : std::optional<std::size_t>(found - entries_.begin());
}

std::map<std::size_t, std::vector<std::size_t>> Workloads::pods_on(std::size_t node) const {
  std::map<std::size_t, std::vector<std::size_t>> pods;
  for (std::size_t index = 0; index < layout_->pods.size(); ++index) {
    if (pod(index).node == node && !pod(index).is_ending) {
      pods[pod(index).workload].push_back(index);
    }
  }
  return pods;
}

bool Workloads::is_empty(std::size_t node) const {
  return std::ranges::none_of(layout_->pods,
                              [&](const PodObservation& pod) { return pod.node == node; });
}

bool Workloads::has_ending_pod(std::size_t workload) const {
  return std::ranges::any_of(layout_->pods, [&](const PodObservation& pod) {
    return pod.workload == workload && pod.is_ending && pod.node && nodes_[*pod.node].takes_pods();
  });
}

int Workloads::refused_pods(const Entry& workload) const {
  return static_cast<int>(std::ranges::count_if(workload.pods, [&](std::size_t index) {
    return !pod(index).node && now_ - pod(index).created >= scheduling_patience_s;
  }));
}

}  // namespace edgewise
