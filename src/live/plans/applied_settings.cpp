#include "live/plans/applied_settings.h"

#include <fmt/format.h>

#include <algorithm>

#include "io/number_text.h"
#include "live/apply/steps.h"
#include "outputs/plan/planned_changes.h"
#include "policy/registry.h"

namespace edgewise {
namespace {

Millicores cpu_taken_from(const Changeable& deployment) {
  Millicores taken = 0;
  for (const auto& [container, request] : cpu_requests_in(deployment.original())) {
    taken += request;
  }
  for (const auto& [container, request] : cpu_requests_in(deployment.fields)) {
    taken -= request;
  }
  return taken;
}

// The controller writes the plan's bounds, target and behaviour over those that `apply` wrote. It
// does not take away what the plan has no value for.
bool would_keep_old_scaling(const StandalonePlan& plan, std::size_t index, const Overlay& applied) {
  const Tenant& tenant = plan.as_written.tenants[index];
  if (applied.hpa.empty()) {
    return false;
  }
  const Choice& scale = plan.policy.scale[index];
  if (scale.method == keep_scaling) {
    return true;
  }
  if (tenant.has_fixed_count()) {
    return !applied.added_hpa.empty() ||
           applied.hpa.value("minReplicas", tenant.min_replicas) != tenant.min_replicas;
  }
  const auto hpa = planned_hpa(plan.as_written, plan.policy, index);
  return hpa && !hpa->behavior && !scaler_of(scale).holds_a_count &&
         !part_of(applied.hpa, "behavior").is_null();
}

}  // namespace

std::vector<Millicores> requests_in_force(const Site& site, const ClusterCopy& cluster) {
  std::vector<Millicores> requests;
  for (const Tenant& tenant : site.tenants) {
    const auto found = cluster.snapshot.workloads.find(deployment_of(tenant));
    const bool is_known =
        found != cluster.snapshot.workloads.end() && found->second.is_understood();
    const Millicores taken = is_known ? cpu_taken_from(found->second.deployment->changeable) : 0;
    // A file that says less than was taken is of other pods than these.
    requests.push_back(tenant.pod.cpu_request - (taken < tenant.pod.cpu_request ? taken : 0));
  }
  return requests;
}

bool is_anything_applied(const ClusterCopy& cluster) {
  return std::ranges::any_of(cluster.snapshot.workloads, [](const auto& entry) {
    const Overlay applied =
        entry.second.is_understood() ? present_overlay(entry.second) : Overlay();
    return !applied.requests.empty() || (!applied.hpa.empty() && applied.added_hpa.empty());
  });
}

std::vector<std::string> changes_to_pods(const StandalonePlan& plan,
                                         const std::vector<Millicores>& requests) {
  std::vector<std::string> changed;
  for (std::size_t index = 0; index < requests.size(); ++index) {
    if (plan.policy.cpu_requests[index] != requests[index]) {
      changed.push_back(fmt::format("{} ({} to {})", plan.site.tenants[index].name,
                                    format_cpu(requests[index]),
                                    format_cpu(plan.policy.cpu_requests[index])));
    }
  }
  if (changed.empty()) {
    return {};
  }
  return {"it changes the CPU request of " + list_text(changed)};
}

std::vector<std::string> changes_that_need_apply(const StandalonePlan& plan,
                                                 const ClusterCopy& cluster) {
  const std::vector<Tenant>& tenants = plan.as_written.tenants;
  std::vector<std::string> left_over;
  for (const auto& [name, workload] : cluster.snapshot.workloads) {
    if (!workload.is_understood()) {
      continue;
    }
    const Overlay applied = present_overlay(workload);
    const auto tenant = std::ranges::find(tenants, name, deployment_of);
    if (tenant == tenants.end() ? !applied.requests.empty() || !applied.hpa.empty()
                                : would_keep_old_scaling(plan, tenant - tenants.begin(), applied)) {
      left_over.push_back(name);
    }
  }
  std::vector<std::string> changes =
      changes_to_pods(plan, requests_in_force(plan.as_written, cluster));
  if (!left_over.empty()) {
    changes.push_back("only `apply` can take an earlier plan's settings off " +
                      list_text(left_over));
  }
  return changes;
}

}  // namespace edgewise
