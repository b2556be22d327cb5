#pragma once

#include "policy/controller.h"
#include "world/faults/fault_plant.h"

namespace edgewise {

// The controller against a simulated cluster with faults. When its copy dies, the next starts from
// what that one had stored.
class FaultRun {
 public:
  FaultRun(FaultScenario scenario, Policy policy, const ControlOptions& options = {});

  void run_until(Seconds time);  // throws BrokenInvariant
  void forget_failed_wake_tests() { plant_.forget_failed_wake_tests(); }
  void restart_with(const ControlOptions& options);

  const FaultCluster& cluster() const { return plant_.cluster(); }
  const std::vector<std::string>& trace() const { return plant_.trace(); }
  // What the last step gave as each server's reason, and as the problems' codes.
  const std::vector<std::string>& reasons() const { return reasons_; }
  const std::vector<std::string_view>& problems() const { return problems_; }

 private:
  void step(Seconds now);
  bool is_worth_storing(const Decision& decision, Seconds now) const;

  FaultScenario scenario_;
  Policy policy_;
  ControlOptions options_;
  FaultPlant plant_;
  std::optional<Controller> controller_;
  std::string stored_ = "null";
  std::vector<std::string> reasons_;
  std::vector<std::string_view> problems_;
};

struct FaultOutcome {
  Seconds length_s = 0;
  std::string broken;              // empty if no invariant was
  std::vector<std::string> trace;  // of what happened last, if one was
};

// A random site, plan, demand and schedule of faults. Afterwards the site must come back to the
// power that it draws without them.
FaultOutcome run_random_faults(std::uint64_t seed);

}  // namespace edgewise
