#include "model/scheduling/fit.h"

#include <algorithm>
#include <map>
#include <set>

namespace edgewise {
namespace {

// For a domain in which no node counts.
constexpr int uncounted = -1;

bool counts_kind(const PodCount& count, std::size_t kind) {
  return std::ranges::find(count.kinds, kind) != count.kinds.end();
}

// Gives each kind one rule a topology, with the kinds that it avoids and those that avoid it.
void mirror_anti_affinity(std::vector<PodKind>& kinds) {
  std::vector<std::map<std::size_t, std::set<std::size_t>>> avoided(kinds.size());
  for (std::size_t kind = 0; kind < kinds.size(); ++kind) {
    for (const PodCount& rule : kinds[kind].anti_affinity) {
      for (const std::size_t other : rule.kinds) {
        avoided[kind][rule.topology].insert(other);
        avoided[other][rule.topology].insert(kind);
      }
    }
  }
  for (std::size_t kind = 0; kind < kinds.size(); ++kind) {
    kinds[kind].anti_affinity.clear();
    for (const auto& [topology, others] : avoided[kind]) {
      kinds[kind].anti_affinity.push_back({topology, {others.begin(), others.end()}});
    }
  }
}

}  // namespace

Topology topology_of(std::string key, const std::vector<const std::string*>& values) {
  Topology topology{.key = std::move(key)};
  std::map<std::string_view, int> domains;
  for (const std::string* value : values) {
    topology.domain_of.push_back(
        value ? domains.try_emplace(*value, static_cast<int>(domains.size())).first->second
              : Topology::no_domain);
  }
  return topology;
}

Fit::Fit(std::vector<Resources> capacities, std::vector<Topology> topologies,
         std::vector<PodKind> kinds)
    : capacities_(std::move(capacities)),
      topologies_(std::move(topologies)),
      kinds_(std::move(kinds)) {
  mirror_anti_affinity(kinds_);
}

std::vector<int> Fit::count_by_domain(const PodCount& count, States states,
                                      bool with_closed) const {
  std::vector<int> pods(states.size(), uncounted);
  for (std::size_t node = 0; node < states.size(); ++node) {
    const int domain = topology(count).domain_of[node];
    if (domain == Topology::no_domain || !(with_closed || states[node].takes_pods())) {
      continue;
    }
    pods[domain] = std::max(pods[domain], 0);
    for (const std::size_t kind : count.kinds) {
      pods[domain] += states[node].pods[kind];
    }
  }
  return pods;
}

// If a pod's affinity is to its own kind and there is none yet, it may go to any node that has the
// topology's label.
void Fit::bar_by_affinity(std::size_t kind, States states, std::vector<bool>& is_barred) const {
  std::vector<bool> lacks_company(states.size());
  bool is_the_first = true;
  for (const PodCount& rule : kinds_[kind].affinity) {
    const std::vector<int> pods = count_by_domain(rule, states, true);
    is_the_first = is_the_first && counts_kind(rule, kind) && std::ranges::max(pods) <= 0;
    for (std::size_t node = 0; node < states.size(); ++node) {
      const int domain = topology(rule).domain_of[node];
      if (domain == Topology::no_domain) {
        is_barred[node] = true;
      } else if (pods[domain] == 0) {
        lacks_company[node] = true;
      }
    }
  }
  for (std::size_t node = 0; node < states.size() && !is_the_first; ++node) {
    is_barred[node] = is_barred[node] || lacks_company[node];
  }
}

void Fit::bar_by_spread(std::size_t kind, const SpreadRule& rule, States states,
                        std::vector<bool>& is_barred) const {
  const std::vector<int> pods = count_by_domain(rule.pods, states, !rule.honors_taints);
  std::vector<int> counted = pods;
  std::erase(counted, uncounted);
  const int fewest = std::ssize(counted) < rule.min_domains ? 0 : std::ranges::min(counted);
  const int itself = counts_kind(rule.pods, kind) ? 1 : 0;
  for (std::size_t node = 0; node < states.size(); ++node) {
    const int domain = topology(rule.pods).domain_of[node];
    if (domain == Topology::no_domain || pods[domain] + itself - fewest > rule.max_skew) {
      is_barred[node] = true;
    }
  }
}

std::vector<bool> Fit::barred_by_other_pods(std::size_t kind, States states) const {
  if (!kinds_[kind].depends_on_other_pods() || states.empty()) {
    return {};
  }
  std::vector<bool> is_barred(states.size());
  for (const PodCount& rule : kinds_[kind].anti_affinity) {
    const std::vector<int> pods = count_by_domain(rule, states, true);
    for (std::size_t node = 0; node < states.size(); ++node) {
      const int domain = topology(rule).domain_of[node];
      is_barred[node] = is_barred[node] || (domain != Topology::no_domain && pods[domain] > 0);
    }
  }
  bar_by_affinity(kind, states, is_barred);
  for (const SpreadRule& rule : kinds_[kind].spread) {
    bar_by_spread(kind, rule, states, is_barred);
  }
  return is_barred;
}

std::vector<std::size_t> Fit::places(std::size_t kind, States states) const {
  std::vector<std::size_t> nodes;
  for_each_place(kind, states, [&](std::size_t node) { nodes.push_back(node); });
  return nodes;
}

void Fit::place(std::size_t kind, ServerObservation& state) const {
  state.reserved += kinds_[kind].requests;
  ++state.pods[kind];
}

void Fit::remove(std::size_t kind, ServerObservation& state) const {
  state.reserved -= kinds_[kind].requests;
  --state.pods[kind];
}

// Each goes where most CPU is free, much as the scheduler would send it.
Fit::Moves Fit::empty_node(std::size_t node, std::vector<Leaver> leavers,
                           std::span<ServerObservation> states) const {
  states[node].cordoned = true;
  std::ranges::stable_sort(leavers, {}, [&](const Leaver& leaver) {
    const Resources& requests = kinds_[leaver.kind].requests;
    return std::tuple(!leaver.surges, -requests.memory, -requests.cpu);
  });
  const auto free_cpu = [&](std::size_t other) {
    return capacities_[other].cpu - states[other].reserved.cpu;
  };
  Moves moves;
  for (const auto& [pod, kind, surges] : leavers) {
    if (!surges) {
      remove(kind, states[node]);
    }
    const std::vector<std::size_t> nodes = places(kind, states);
    if (nodes.empty()) {
      moves.stranded = pod;
      return moves;
    }
    moves.places.emplace_back(pod, std::ranges::max(nodes, {}, free_cpu));
    place(kind, states[moves.places.back().second]);
  }
  for (const auto& [pod, kind, surges] : leavers) {
    if (surges) {
      remove(kind, states[node]);
    }
  }
  return moves;
}

int Fit::fill(std::size_t kind, std::span<ServerObservation> states, int most) const {
  int placed = 0;
  for (; placed < most; ++placed) {
    const std::vector<std::size_t> nodes = places(kind, states);
    if (nodes.empty()) {
      break;
    }
    const auto pods_on = [&](std::size_t node) { return states[node].pods[kind]; };
    place(kind, states[std::ranges::min(nodes, {}, pods_on)]);
  }
  return placed;
}

}  // namespace edgewise
