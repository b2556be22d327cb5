#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "model/observation.h"

namespace edgewise {

inline constexpr const char* hostname_key = "kubernetes.io/hostname";

// How a label divides the nodes into domains, such as hosts or zones.
struct Topology {
  static constexpr int no_domain = -1;

  std::string key;
  std::vector<int> domain_of;  // for each node; below the number of nodes
};

// Numbers the distinct values. A node whose value is null is in no domain.
Topology topology_of(std::string key, const std::vector<const std::string*>& values);

// The pods of some kinds, counted in each domain of a topology.
struct PodCount {
  std::size_t topology = 0;
  std::vector<std::size_t> kinds;
};

// A topology spread constraint with DoNotSchedule. Its topology has only the nodes that count.
struct SpreadRule {
  PodCount pods;
  int max_skew = 1;
  int min_domains = 1;
  bool honors_taints = false;  // otherwise a node that is off or cordoned still counts
};

// Pods that are alike to the scheduler.
struct PodKind {
  Resources requests;
  std::vector<std::uint8_t> is_open;    // for each node, by selectors, taints and volumes
  std::vector<PodCount> anti_affinity;  // also host ports, and claims that one pod may use
  std::vector<PodCount> affinity;
  std::vector<SpreadRule> spread;

  bool depends_on_other_pods() const {
    return !anti_affinity.empty() || !affinity.empty() || !spread.empty();
  }
};

// The one answer to "may this pod run there, and does it fit?", by the filters of Kubernetes'
// scheduler. A site file's rules and a cluster's are both put in this form. In the states that it
// is given, `pods` counts those of each kind.
class Fit {
 public:
  using States = std::span<const ServerObservation>;

  // Anti-affinity binds both sides, and need be given on only one.
  Fit(std::vector<Resources> capacities, std::vector<Topology> topologies,
      std::vector<PodKind> kinds);

  const PodKind& kind(std::size_t kind) const { return kinds_[kind]; }
  const Topology& topology(const PodCount& count) const { return topologies_[count.topology]; }
  const Resources& capacity(std::size_t node) const { return capacities_[node]; }
  const std::vector<PodKind>& kinds() const { return kinds_; }
  const std::vector<Topology>& topologies() const { return topologies_; }

  // Calls `visit` with each node that would take one more pod of the kind, in order.
  template <typename Visit>
  void for_each_place(std::size_t kind, States states, Visit visit) const {
    const PodKind& pod = kinds_[kind];
    const std::vector<bool> is_barred = barred_by_other_pods(kind, states);
    for (std::size_t node = 0; node < states.size(); ++node) {
      if (pod.is_open[node] != 0 && states[node].takes_pods() &&
          capacities_[node].holds(pod.requests, states[node].reserved) &&
          (is_barred.empty() || !is_barred[node])) {
        visit(node);
      }
    }
  }
  std::vector<std::size_t> places(std::size_t kind, States states) const;

  // For each node, whether a rule about other pods keeps the kind off it. Empty if it has none.
  std::vector<bool> barred_by_other_pods(std::size_t kind, States states) const;

  void place(std::size_t kind, ServerObservation& state) const;
  void remove(std::size_t kind, ServerObservation& state) const;
  // Places pods of the kind until there are `most` more or none fits, and gives their number.
  int fill(std::size_t kind, std::span<ServerObservation> states, int most) const;

  struct Leaver {
    std::size_t pod = 0;  // the caller's own number for it
    std::size_t kind = 0;
    bool surges = true;  // its replacement starts while it still runs
  };
  struct Moves {
    std::vector<std::pair<std::size_t, std::size_t>> places;  // a pod, and its node
    std::optional<std::size_t> stranded;                      // the first pod that has none
  };
  // Cordons the node in `states`, and moves the leavers from it, the largest first.
  Moves empty_node(std::size_t node, std::vector<Leaver> leavers,
                   std::span<ServerObservation> states) const;

 private:
  std::vector<int> count_by_domain(const PodCount& count, States states, bool with_closed) const;
  void bar_by_affinity(std::size_t kind, States states, std::vector<bool>& is_barred) const;
  void bar_by_spread(std::size_t kind, const SpreadRule& rule, States states,
                     std::vector<bool>& is_barred) const;

  std::vector<Resources> capacities_;
  std::vector<Topology> topologies_;
  std::vector<PodKind> kinds_;
};

}  // namespace edgewise
