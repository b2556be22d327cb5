#pragma once

#include <map>
#include <stdexcept>

#include "model/decision.h"
#include "world/faults/fault_cluster.h"

namespace edgewise {

struct BrokenInvariant : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// What must hold of a controller whatever the faults, judged from the cluster's true state. Each
// check throws BrokenInvariant.
class Invariants {
 public:
  Invariants(const FaultCluster& cluster, std::vector<bool> has_spare_pods);

  void check_tick(bool is_controlled);
  void check_decision(const Decision& decision);
  void check_hook(std::size_t node, Hook call);
  // If its workload has been given extra pods, `needed` is its count without them.
  void check_eviction(const FaultCluster::Pod& pod, std::optional<int> needed) const;

  // After these the controller cannot know what became of its last order for a node.
  void note_restart();
  void note_lost_call(std::size_t node);
  void note_lost_order() { changes_at_last_start_ = -1; }  // its need is still to be met

 private:
  struct NodeRecord {
    Seconds forgotten_s = 0;
    Seconds booting_s = 0;
    Seconds stopped_at = -never;
    Seconds troubled_until = -never;  // a fault may have spoilt its last order
    bool is_order_known = true;
    bool is_started = false;  // since it was last drained
    bool has_been_off = false;
    bool has_woken = false;  // it has been off, and Ready since
    Seconds left_off_unproven_s = 0;
  };

  bool is_troubled(std::size_t node) const;
  bool has_doubtful_data(std::size_t tenant, bool sets_count) const;
  bool is_overloaded(std::size_t index, int pods) const;
  bool must_get_a_place(const FaultCluster::Pod& pod) const;
  void check_waiting_pods();
  void check_lost_pods();
  void check_forgotten_nodes();
  bool is_unproven(std::size_t node) const;
  void check_unproven_nodes();
  void check_starts(const Decision& decision);

  const FaultCluster* cluster_;
  std::vector<bool> has_spare_pods_;
  std::vector<NodeRecord> nodes_;
  std::map<std::uint64_t, Seconds> waited_s_;                    // by pod, while it need not have
  std::map<std::pair<std::uint64_t, Seconds>, Seconds> lost_s_;  // by pod, and its node's death
  std::vector<int> last_least_;                                  // ordered for each tenant
  Seconds unseen_at_ = 0;  // when the controller last missed some of the demand
  std::int64_t changes_at_last_start_ = -1;
};

}  // namespace edgewise
