#pragma once

#include "world/faults/machine.h"
#include "world/kubernetes/hpa.h"

namespace edgewise {

// Kubernetes as far as faults show it: the scheduler, ReplicaSets and their rollouts, HPAs, and the
// node lifecycle controller. It shares no rule of placement with the controller that it tests.
class FaultCluster {
 public:
  static constexpr Seconds tick_s = 5;

  struct Node {
    Machine machine;
    PowerMark mark;
    bool is_cordoned = false;
    bool is_cordoned_by_others = false;
    bool is_tainted = false;
    bool has_label = false;  // node.kubernetes.io/exclude-disruption
    Millicores reserved = 0;
  };

  struct Workload {
    OtherWorkload spec;  // a tenant is a service
    bool exists = false;
    int replicas = 0;
    int generation = 0;
    std::optional<HpaSpec> hpa;
    Hpa autoscaler;
    Seconds startup_s = 10;
  };

  struct Pod {
    std::uint64_t id = 0;
    std::size_t workload = 0;
    int generation = 0;
    Seconds created = 0;
    std::optional<std::size_t> node;
    Seconds ready_at = never;
    Seconds gone_at = never;  // set once it is ending
    bool is_ready = false;

    bool is_ending() const { return gone_at != never; }
  };

  // It starts with every server on. The tenants' workloads come first, and then the others.
  explicit FaultCluster(const FaultScenario& given);

  void tick();
  void reconcile();  // makes and places pods at once, as after a write
  void end_pod(Pod& pod) const;

  // Whether the pod would fit, if the node were up and not cordoned.
  bool would_fit(std::size_t workload, std::size_t node) const;
  bool takes_pods(std::size_t node) const;
  int pods_of(std::size_t workload, bool (*test)(const Pod&)) const;
  bool is_rolling_out(std::size_t workload) const;
  double rate_of(std::size_t tenant) const;
  double cores_a_pod(std::size_t tenant) const;
  Watts idle_watts() const;

  const FaultScenario* scenario;
  Seconds now = 0;
  ActiveFaults faults;
  std::vector<Fault> begun;  // in the last tick
  std::vector<Node> nodes;
  std::vector<Workload> workloads;
  std::vector<Pod> pods;
  std::int64_t changes = 0;  // of anything that could make another server needed

 private:
  void follow_faults();
  bool evicts_from_lost_nodes() const;
  void follow_pods();
  void sync_hpa(std::size_t tenant);
  void reconcile(std::size_t index);
  void schedule(Pod& pod);

  std::uint64_t pods_made_ = 0;
  const FaultScenario::Demand* demand_ = nullptr;
};

inline bool is_ready_pod(const FaultCluster::Pod& pod) {
  return pod.is_ready;
}

}  // namespace edgewise
