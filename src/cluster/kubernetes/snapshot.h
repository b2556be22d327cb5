#pragma once

#include <map>

#include "cluster/kubernetes/workload_objects.h"

namespace edgewise {

struct ClusterObjects {
  Views<ClusterNode> nodes;
  Views<ClusterPod> pods;  // that have not finished
  Views<ClusterDeployment> deployments;
  Views<ClusterHpa> hpas;
  Views<ClusterVolume> volumes;
  Views<ClusterBudget> budgets;
};

// The pods of one controller, other than a DaemonSet.
struct ClusterWorkload {
  const ClusterDeployment* deployment = nullptr;  // none for another kind
  Views<ClusterHpa> hpas;
  Views<ClusterPod> pods;            // those that are not ending
  bool has_unshared_volume = false;  // that one node at a time can mount

  const ClusterHpa* hpa() const { return hpas.empty() ? nullptr : hpas.front(); }
  const Changeable* own_hpa() const;  // the operator's, and not one that edgewise added
  // Where a Deployment's scale is set: its HPA if it has one, and else the Deployment itself.
  const Changeable& scaler() const { return hpa() ? hpa()->changeable : deployment->changeable; }
  bool is_understood() const;  // it has a Deployment, and neither that nor its HPA has a fault
  bool is_paused() const;
  // Why nothing may be written to it. Empty if edgewise may write.
  std::string_view why_hands_off() const;
  int replicas() const;  // clamped to its HPA's bounds
  bool is_rolling_out() const;
  int most_unavailable(int replicas) const;  // of a Deployment's, before a new pod is ready

  int pods_on(const std::string& node) const;

  // These use the operator's own settings. An empty text means that there is no such scaler, reason
  // or volume.
  std::string other_scaler() const;  // what its scaling belongs to, such as KEDA
  std::string why_it_runs_once() const;
  std::string why_it_must_not_restart() const;  // of a Deployment
  bool can_surge() const;                       // edgewise may add a pod before it evicts one
  std::string data_lost_with(const ClusterPod& pod) const;  // the name of a volume
};

// The cluster at one moment. It points to the objects that it was made from.
struct Snapshot {
  struct Node {
    const ClusterNode* object = nullptr;
    Views<ClusterPod> pods;
  };

  Snapshot() = default;
  Snapshot(ClusterObjects all, UnixTime now);

  const ClusterWorkload* workload_of(const ClusterPod& pod) const;
  std::vector<std::string> faults() const;  // names each object that is not understood

  UnixTime time = 0;
  ClusterObjects objects;
  std::map<std::string, Node> nodes;
  std::map<std::string, ClusterWorkload> workloads;  // by their pods' `owner`
  Views<ClusterPod> unscheduled;
};

}  // namespace edgewise
