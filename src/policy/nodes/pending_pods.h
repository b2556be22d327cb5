#pragma once

#include <map>

#include "model/json.h"
#include "policy/drain/workloads.h"

namespace edgewise {

// Finds a server for each pod that has no place, by the cluster's own rules. The scheduler may know
// of rules that the fit does not, so a node that fits a pod and is not given it counts as refused.
class PendingPods {
 public:
  explicit PendingPods(const Json& state);

  struct Start {
    std::size_t server;
    std::string why;
  };
  // `candidates` are off or draining, the best first. Servers that are booting count as on.
  std::vector<Start> servers_to_start(const Workloads& workloads,
                                      std::span<const std::size_t> candidates);
  void forget() { offers_.clear(); }  // when no pod waits

  // Whether the scheduler may be about to send a waiting pod there.
  bool is_awaited(std::size_t server, Seconds now) const;

  Json state() const;

 private:
  using Offers = std::map<std::size_t, Seconds>;  // since when each node has fitted the pod

  std::optional<Start> first_start(const Workloads& workloads, std::vector<ServerObservation> nodes,
                                   std::span<const std::size_t> candidates);
  std::vector<std::size_t> places_for(const Workloads& workloads, const PodObservation& pod,
                                      Fit::States nodes);

  std::map<std::uint64_t, Offers> offers_;  // by pod
};

}  // namespace edgewise
