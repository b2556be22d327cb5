#pragma once

#include "live/plans/plan_store.h"

namespace edgewise {

// A controller that follows the kept plans publishes its given plan's `checksum` under this key, in
// the `data` of its status ConfigMap. That tells `apply` to store its plan, and as whose successor.
inline constexpr const char* follows_key = "follows";

// Which of a namespace's kept plans a controller is to run.
class FollowedPlan {
 public:
  // `has_prometheus` says whether the controller was given an address apart from its plan's.
  FollowedPlan(Kubernetes& kubernetes, std::string kubernetes_namespace,
               bool has_prometheus = true);

  struct News {
    std::optional<StandalonePlan> plan;  // the one to run, if that is not the running one
    // PlanWaits, RenewalFailed and PlanRefused: those that stand now.
    std::vector<JournalEntry> problems;
  };

  // One GET, unless the plan changes. A damaged or missing plan leaves the running one alone.
  // Throws std::runtime_error if the cluster cannot be read. Call it after the Lease is seen to be
  // held, since `apply` changes the plan just before it gives the Lease back.
  News look(const StandalonePlan& given, const std::string& running_fingerprint);

 private:
  const StandalonePlan& kept_plan(const KeptPlan& plan);

  Subject controller_;
  PlanStore store_;
  bool has_prometheus_;
  std::optional<StandalonePlan> fetched_;
  std::string last_given_;  // its checksum
};

}  // namespace edgewise
