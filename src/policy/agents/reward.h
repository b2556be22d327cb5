#pragma once

#include <optional>

#include "policy/agents/steering.h"

namespace edgewise {

// The paper's equations 15 to 17, whose weights cancel: the mean latency as a share of the SLO's,
// or minus its excess, and -1 if any request was lost. Nothing for an idle minute.
std::optional<double> paper_reward(const Tenant& tenant, const AgentMinute& minute);

// The Lagrangian of "fewest pods, within the SLO's budget of misses", for one minute.
class CostReward {
 public:
  static constexpr double first_multiplier = 0.25;

  explicit CostReward(const TenantPast& past);

  // -(pods beyond the need) / (the mean need) - multiplier * (misses / a mean minute's budget)
  double of(const AgentMinute& minute, double multiplier) const;

 private:
  double need_at(double rate) const;

  int min_replicas_;
  double safe_pod_rate_;
  double mean_rate_;
  double late_budget_;  // requests a second
  double lost_budget_;
};

}  // namespace edgewise
