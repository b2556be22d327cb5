#include "policy/agents/reward.h"

#include <algorithm>

#include "model/scheduling/capacity.h"

namespace edgewise {

std::optional<double> paper_reward(const Tenant& tenant, const AgentMinute& minute) {
  const std::optional<Seconds> latency_s = minute.mean_latency_s(tenant);
  if (!latency_s) {
    return std::nullopt;
  }
  const double share = *latency_s / tenant.slo.latency_s;
  return (share <= 1 ? share : 1 - share) - (minute.lost > 0 ? 1 : 0);
}

CostReward::CostReward(const TenantPast& past) : min_replicas_(past.tenant().min_replicas) {
  const Tenant& tenant = past.tenant();
  const History& history = past.history();
  const double pod_rate = saturated_rate(past.site(), tenant);
  mean_rate_ = history.demand.front().requests_between(0, history.length_s) / history.length_s;
  const double least_pods = std::clamp<double>(mean_rate_ / pod_rate, 1, most_replicas);
  safe_pod_rate_ =
      pod_rate * past.steady_load().highest_load_within(tenant.slo, static_cast<int>(least_pods));
  // An SLO that allows no miss is taken to allow one.
  late_budget_ = std::max((1 - tenant.slo.within) * mean_rate_, 1 / history.length_s);
  lost_budget_ = std::max(tenant.slo.loss * mean_rate_, 1 / history.length_s);
}

double CostReward::need_at(double rate) const {
  return std::max<double>(min_replicas_, rate / safe_pod_rate_);
}

// No action changes the pods that are needed. Subtracting them therefore ranks all policies as
// before, with less noise.
double CostReward::of(const AgentMinute& minute, double multiplier) const {
  const double spare_pods = minute.pod_s / minute.length_s - need_at(minute.rate());
  const double spent =
      std::max((minute.late + minute.lost) / late_budget_, minute.lost / lost_budget_) /
      minute.length_s;
  return -spare_pods / need_at(mean_rate_) - multiplier * spent;
}

}  // namespace edgewise
