#pragma once

#include <utility>

#include "model/plant.h"
#include "model/scheduling/pod_layout.h"
#include "world/faults/fault_cluster.h"
#include "world/faults/invariants.h"
#include "world/random.h"

namespace edgewise {

// A simulated cluster as the controller sees it and writes to it, through the faults that hold.
class FaultPlant : public Plant, private PodSource {
 public:
  // `has_spare_pods` is by tenant.
  FaultPlant(const FaultScenario& scenario, std::vector<bool> has_spare_pods);
  FaultPlant(const FaultPlant&) = delete;
  FaultPlant& operator=(const FaultPlant&) = delete;

  // Each throws BrokenInvariant.
  void run_until(Seconds time);
  Observation observe_at(Seconds time) override;
  void apply(const Decision& decision) override;

  bool can_be_controlled() const;  // a copy of the controller runs, and reaches the API
  // Whether the acting copy has died since the last call, and with it all that it had not stored.
  bool has_lost_its_controller() { return std::exchange(has_lost_controller_, false); }

  // As an operator does, once the servers that failed their wake test are mended.
  void forget_failed_wake_tests();

  const FaultCluster& cluster() const { return cluster_; }
  const std::vector<std::string>& trace() const { return trace_; }  // of all that happened

 private:
  enum class Write : std::uint8_t { done, failed, landed_unseen };

  // What the last orders left in a workload.
  struct Written {
    int least = 0;
    bool was_reset = false;
  };

  const PodLayout& pod_layout() override;
  void observe_tenant(std::size_t tenant);
  void add_sample(std::size_t tenant);
  void observe_node(std::size_t index);
  Fit present_fit() const;

  void log(std::string_view what);
  void find_acting_copy();
  void lose_controller();
  Write attempt_write();
  void carry_out(const NodeOrder& order);
  int evict(const MoveOrder& move);
  void scale(std::size_t index, const ScaleOrder* order, const MoveOrder* move, int count);

  FaultCluster cluster_;
  Invariants invariants_;
  RandomStream random_;
  std::vector<std::string> trace_;
  std::vector<Written> written_;

  std::optional<std::uint64_t> acting_copy_;
  bool has_copies_ = false;
  bool has_lost_controller_ = false;
  bool is_about_to_die_ = false;
  std::optional<int> writes_left_;  // before it does

  std::vector<TenantSample> samples_;
  std::vector<TenantObservation> tenants_;
  std::vector<ServerObservation> servers_;
  std::vector<NodeObservation> nodes_;
  std::optional<Fit> fit_;
  PodLayout layout_;
};

}  // namespace edgewise
