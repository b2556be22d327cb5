#pragma once

#include <vector>

namespace edgewise {

// The slot model carried to pods. The state is a load level, the ready pods and the pods that are
// starting; the action is a replica count. Pods that are ordered in one slot are starting in the
// next, and ready from then on. Every pod costs 1 a slot from its order.
struct PodMdp {
  std::vector<int> counts;                       // the replica counts to choose from, rising
  std::vector<std::vector<double>> transitions;  // from level to level
  std::vector<std::vector<double>> misses;       // in a slot, by level and count of ready pods
  double starting_share = 0;                     // of a slot for which a starting pod serves
};

struct PodMdpCosts {
  double miss = 0;
  double start = 0;  // of a pod
  double discount = 0.98;
};

// At one level: from few pods the optimal policy goes up to `low`, and from many, down to `high`.
struct ReplicaBand {
  int low = 0;
  int high = 0;
};

// By value iteration; a band for each level.
std::vector<ReplicaBand> solve_pod_mdp(const PodMdp& model, const PodMdpCosts& costs);

}  // namespace edgewise
