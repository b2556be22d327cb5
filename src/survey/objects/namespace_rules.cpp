#include "survey/objects/namespace_rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cluster/kubernetes/keep_on.h"

namespace edgewise {
namespace {

// What one pod adds to a quota's entry, such as requests.cpu or limits.memory.
std::int64_t use_of(std::string_view entry, const SurveyedWorkload& workload) {
  if (entry == "count/pods") {
    return 1;
  }
  if (!entry.starts_with("limits.")) {
    return workload.new_pod.requests.amount_of(
        std::string(entry.starts_with("requests.") ? entry.substr(entry.find('.') + 1) : entry));
  }
  Resources limits;
  for (const Json& container : part_of(workload.pod_spec, "containers")) {
    limits += resources_in(part_of(container, {"resources", "limits"}));
  }
  return limits.amount_of(std::string(entry.substr(entry.find('.') + 1)));
}

// A percentage is of the replicas that there are.
int least_available(const Json& budget_spec, int replicas) {
  if (budget_spec.contains("maxUnavailable")) {
    return std::max(0, replicas - pods_in(budget_spec["maxUnavailable"], replicas, true));
  }
  return budget_spec.contains("minAvailable") ? pods_in(budget_spec["minAvailable"], replicas, true)
                                              : 0;
}

Millicores least_admitted(const Json& rule, std::optional<Millicores> limit) {
  const Millicores least = amount_of(part_of(rule, "min"), "cpu", 1e3).value_or(0);
  const auto ratio = amount_of(part_of(rule, "maxLimitRequestRatio"), "cpu", 1e3);
  if (!limit || !(ratio > 0)) {
    return least;
  }
  return std::max<Millicores>(least, std::llround(std::ceil(1e3 * static_cast<double>(*limit) /
                                                            static_cast<double>(*ratio))));
}

double least_share_by(const Json& rule, const SurveyedWorkload& workload,
                      const ContainerRequests& lowered) {
  double share = 0;
  Millicores limits = 0;
  Millicores requests = 0;
  for (const ClusterContainer& container : workload.containers) {
    limits = std::min(limits + container.cpu_limit.value_or(0), largest_amount);
    const auto own = lowered.find(container.name);
    if (own == lowered.end()) {
      continue;
    }
    requests += own->second;
    if (part_of(rule, "type") == "Container") {
      share = std::max(share,
                       to_cores(least_admitted(rule, container.cpu_limit)) / to_cores(own->second));
    }
  }
  return part_of(rule, "type") == "Pod" && requests > 0
             ? to_cores(least_admitted(rule, limits)) / to_cores(requests)
             : share;
}

}  // namespace

// A quota with scopes may not count these pods at all, so it is left to admission.
std::optional<int> room_under_quotas(const Json& quotas, const SurveyedWorkload& workload) {
  std::optional<int> room;
  for (const Json& quota : quotas) {
    const Json& spec = part_of(quota, "spec");
    if (namespace_of(quota) != workload.kubernetes_namespace || !part_of(spec, "scopes").empty() ||
        spec.contains("scopeSelector")) {
      continue;
    }
    const Json& hard = part_of(spec, "hard");
    for (const auto& entry : hard.items()) {
      const char* name = entry.key().c_str();
      const double units = entry.key().ends_with("cpu") ? 1e3 : 1;
      if (const std::int64_t each = use_of(name, workload); each > 0) {
        const std::int64_t left =
            amount_of(hard, name, units).value_or(0) -
            amount_of(part_of(quota, {"status", "used"}), name, units).value_or(0);
        room = static_cast<int>(
            std::clamp<std::int64_t>(left / each, 0, room.value_or(most_replicas)));
      }
    }
  }
  return room;
}

void read_budgets(const std::vector<ClusterBudget>& budgets, SurveyedWorkload& workload) {
  for (const ClusterBudget& budget : budgets) {
    if (!covers(budget, workload.new_pod)) {
      continue;
    }
    if (!workload.budget.empty()) {
      workload.why_budgets_block =
          fmt::format("the budgets {} and {} both cover {}, so Kubernetes refuses every eviction",
                      workload.budget, budget.name, workload.full_name());
      return;
    }
    workload.budget = budget.name;
    workload.min_available = least_available(budget.spec, workload.least_replicas());
    // A plan runs at least `min_available` pods, if it may have that many.
    const int most = workload.hpa && workload.other_scaler.empty() ? workload.hpa->max_replicas
                                                                   : workload.least_replicas();
    const int during_a_drain = std::clamp(workload.min_available, workload.least_replicas(), most) +
                               (workload.can_surge() ? 1 : 0);
    const bool count_varies = workload.hpa && !workload.other_scaler.empty();
    if (!count_varies && least_available(budget.spec, during_a_drain) >= during_a_drain) {
      workload.why_budgets_block =
          fmt::format("the budget {} allows no eviction of {}", budget.name, workload.full_name());
    }
  }
}

double least_admitted_share(const Json& limit_ranges, const SurveyedWorkload& workload,
                            const ContainerRequests& lowered) {
  double share = 0;
  for (const Json& range : limit_ranges) {
    if (namespace_of(range) != workload.kubernetes_namespace) {
      continue;
    }
    for (const Json& rule : part_of(range, {"spec", "limits"})) {
      share = std::max(share, least_share_by(rule, workload, lowered));
    }
  }
  return std::min(share, 1.0);
}

}  // namespace edgewise
