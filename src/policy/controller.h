#pragma once

#include <memory>
#include <vector>

#include "policy/nodes/node_control.h"
#include "policy/policy.h"
#include "policy/tenant/open_cpu.h"
#include "policy/tenant/spare_pods.h"
#include "policy/tenant/tenant_control.h"

namespace edgewise {

// Turns observations into decisions. It has no clock, file, socket or logger, and nothing overrides
// it, so a replay, the fault simulator and a live site get the same decisions from the same
// observations. A decision points into the controller and the observation.
class Controller {
 public:
  // `site` has the policy's CPU requests, and outlives the controller. Throws ValueError on a
  // method, settings or state that it does not know.
  Controller(const Site& site, const Policy& policy, const Json& state = {},
             const ControlOptions& options = {});
  Controller(const Controller&) = delete;
  Controller& operator=(const Controller&) = delete;

  const Decision& step(const Observation& observation, Seconds now);
  // The last decision of a copy that is told to stop: no drain is left half done, and each HPA has
  // its own target and maximum again. Null if it is only being moved, and another copy goes on.
  const Decision* let_go(const Observation& observation, Seconds now);

  Json state() const;  // all that a restart needs

 private:
  void observe_tenants(const Observation& observation, Seconds now);
  void leave_out_extra_pods(const PowerMark& mark);
  NodeControl::Conditions conditions_for_nodes() const;

  const Site* site_;
  ControlOptions options_;
  std::vector<TenantControl> tenants_;
  OpenCpu open_cpu_;
  SparePods spare_pods_;
  std::unique_ptr<Sharer> sharer_;
  std::optional<NodeControl> nodes_;
  std::optional<Seconds> last_step_;

  std::vector<TenantObservation> seen_;  // as the methods see them
  std::vector<Advice> advice_;
  Decision decision_;
};

}  // namespace edgewise
