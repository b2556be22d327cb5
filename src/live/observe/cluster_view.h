#pragma once

#include <deque>

#include "cluster/kubernetes/cluster_fit.h"
#include "cluster/kubernetes/snapshot.h"
#include "live/act/power_hooks.h"
#include "live/act/scale_actor.h"
#include "model/scheduling/pod_layout.h"
#include "outputs/plan/plan_file.h"

namespace edgewise {

// A snapshot's nodes and pods as the controller's `Observation`. It keeps pointers to its
// arguments.
class ClusterView : public PodSource {
 public:
  using TenantsByDeployment = std::map<std::string, std::size_t>;

  ClusterView(const StandalonePlan& plan, const TenantsByDeployment& tenants,
              const Snapshot& snapshot, const PowerHooks& hooks, const ScaleActor& scale);

  Observation observation(std::span<const TenantObservation> tenants);
  const PodLayout& pod_layout() override;
  const PodLayout* layout_if_read() const { return fit_ ? &layout_ : nullptr; }

  const NodeObservation& observed_node(std::size_t index) const { return nodes_[index]; }

  // The objects behind the observation's numbers.
  const ClusterNode& node(std::size_t index) const { return *objects_[index]; }
  const ClusterPod& pod(std::size_t index) const { return *pods_[index]; }

 private:
  void add_node(const Snapshot::Node& node, const PowerHooks& hooks);
  void add_server(const Server& server, const Snapshot::Node& node);
  std::string taint_against_tenants(const Server& server, const ClusterNode& node) const;
  void find_waiting_daemon_sets();
  WorkloadObservation observe_workload(const std::string& name, const ClusterPod& example);

  const StandalonePlan* plan_;
  const TenantsByDeployment* tenants_;
  const Snapshot* snapshot_;
  const ScaleActor* scale_;

  std::deque<ClusterNode> absent_;  // stand for the servers that the cluster lacks
  Views<ClusterNode> objects_;
  std::vector<NodeObservation> nodes_;
  std::vector<ServerObservation> servers_;

  std::optional<ClusterFit> fit_;
  PodLayout layout_;
  Views<ClusterPod> pods_;
  std::deque<std::string> pod_names_;
};

}  // namespace edgewise
