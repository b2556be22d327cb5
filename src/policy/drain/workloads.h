#pragma once

#include "model/decision.h"
#include "model/scheduling/pod_layout.h"

namespace edgewise {

// The pod layout, with what the controller has made of the nodes and decided for the tenants.
class Workloads {
 public:
  // One workload. Its counts leave out the pods that are ending.
  struct Entry {
    const WorkloadObservation* seen = nullptr;
    std::vector<std::size_t> pods;
    int ready = 0;
    int placed = 0;
    int ordered = 0;  // the least that this step's order gives it
    // If some of its pods are spare: how many it cannot do without.
    std::optional<int> must_have;
    std::string_view why_hands_off;

    std::string_view name() const { return seen->name; }
  };

  // What the tenants' entries are made from.
  struct Tenants {
    std::span<const TenantObservation> seen;
    std::span<const ScaleOrder> orders;  // empty if they are not carried out
  };

  // `nodes` has the state and the cordon of each, and whether it is kept on.
  Workloads(const PodLayout& layout, std::span<const ServerObservation> nodes,
            const Tenants& tenants, Seconds now);

  const Fit& fit() const { return *layout_->fit; }
  const std::vector<ServerObservation>& nodes() const { return nodes_; }
  Seconds now() const { return now_; }

  std::size_t size() const { return entries_.size(); }
  const Entry& operator[](std::size_t workload) const { return entries_[workload]; }
  std::optional<std::size_t> find(std::string_view name) const;
  const PodObservation& pod(std::size_t index) const { return layout_->pods[index]; }

  // By workload, the pods on the node that are not ending.
  std::map<std::size_t, std::vector<std::size_t>> pods_on(std::size_t node) const;
  bool is_empty(std::size_t node) const;
  bool has_ending_pod(std::size_t workload) const;  // on a node that takes pods
  // The pods that have no node and must get one, oldest first.
  const std::vector<std::size_t>& waiting() const { return waiting_; }
  // The controller's own that have none. They take room, but no server is started for them.
  const std::vector<std::size_t>& waiting_copies() const { return waiting_copies_; }
  int refused_pods(const Entry& workload) const;  // that the scheduler has had its chance at

 private:
  void list_waiting_pods(const Entry& workload);

  const PodLayout* layout_;
  std::vector<ServerObservation> nodes_;
  Seconds now_;
  std::vector<Entry> entries_;
  std::vector<std::size_t> waiting_;
  std::vector<std::size_t> waiting_copies_;
};

}  // namespace edgewise
