#include "outputs/plan/planned_changes.h"

#include <algorithm>
#include <cmath>

#include "policy/registry.h"
#include "policy/scale/hpa.h"

namespace edgewise {
namespace {

Millicores sum_of(const ContainerRequests& requests) {
  Millicores sum = 0;
  for (const auto& [name, request] : requests) {
    sum += request;
  }
  return sum;
}

// Of the pod's CPU use, the share that its HPA sees.
double share_of_use(const Tenant& tenant) {
  const auto own = tenant.containers.find(tenant.container);
  const double share_of_request =
      own == tenant.containers.end()
          ? 1
          : static_cast<double>(own->second) / static_cast<double>(tenant.pod.nominal_cpu());
  return std::min(1.0, tenant.container_share * share_of_request);
}

}  // namespace

std::optional<HpaSpec> planned_hpa(const Site& site, const Policy& policy, std::size_t tenant) {
  const Tenant& settings = site.tenants[tenant];
  const Choice& choice = policy.scale[tenant];
  const ScalingMethod& method = scaler_of(choice);
  if (method.needs_fallback_hpa()) {
    return hpa_from_settings(settings, policy.fallback_hpas[tenant]);
  }
  if (method.as_hpa == nullptr) {
    return std::nullopt;
  }
  const HpaSpec hpa = method.as_hpa(settings, choice.settings);
  const auto* today = std::get_if<CurrentReplicas>(&settings.current);
  const bool keeps_its_count = !settings.has_hpa() && hpa.min_replicas == today->replicas &&
                               hpa.max_replicas == today->replicas;
  return keeps_its_count ? std::nullopt : std::optional(hpa);
}

// An HPA on one container sees only that container's part of the use that the replay saw. A target
// in millicores means the same before and after a request changes, and needs no request at all.
Json cpu_metric(const Tenant& tenant, Millicores request, std::int64_t target_percent,
                bool in_millicores) {
  const auto at_least_one = [](double value) {
    return std::max<std::int64_t>(1, static_cast<std::int64_t>(value + 1e-9));
  };
  const auto percent = static_cast<double>(target_percent);
  const bool is_all_in_containers = tenant.containers.empty() || !tenant.container.empty() ||
                                    sum_of(tenant.containers) == request;
  Json cpu = {{"name", "cpu"},
              {"target",
               {{"type", "Utilization"},
                {"averageUtilization", at_least_one(percent * tenant.container_share)}}}};
  if (in_millicores || request != tenant.pod.cpu_request || request == 0 || !is_all_in_containers) {
    const double millicores = percent / 100 * static_cast<double>(std::max<Millicores>(1, request));
    cpu["target"] = {{"type", "AverageValue"},
                     {"averageValue", format_cpu(at_least_one(millicores * share_of_use(tenant)))}};
  }
  if (tenant.container.empty()) {
    return {{"type", "Resource"}, {"resource", cpu}};
  }
  cpu["container"] = tenant.container;
  return {{"type", "ContainerResource"}, {"containerResource", cpu}};
}

Fields planned_hpa_fields(const Tenant& tenant, Millicores request, const Choice& scale,
                          const HpaSpec& hpa) {
  Fields fields = {{"minReplicas", hpa.min_replicas}};
  if (!scaler_of(scale).holds_a_count) {
    fields["cpuMetric"] = cpu_metric(tenant, request, hpa.metrics.front().target);
  } else if (const auto* today = std::get_if<CurrentHpa>(&tenant.current);
             today != nullptr && request != tenant.pod.cpu_request) {
    // A fixed count has no target. Today's is kept, in millicores so that the new request leaves it
    // the same.
    fields["cpuMetric"] = cpu_metric(tenant, tenant.pod.cpu_request, today->target_percent, true);
  }
  if (hpa.behavior) {
    fields["behavior"] = behavior_to_json(*hpa.behavior);
  }
  return fields;
}

Fields added_hpa_fields(const Tenant& tenant, Millicores request, const HpaSpec& hpa) {
  return {{"minReplicas", hpa.min_replicas},
          {"maxReplicas", hpa.max_replicas},
          {"cpuMetric", cpu_metric(tenant, request, hpa.metrics.front().target)},
          {"behavior", hpa.behavior ? behavior_to_json(*hpa.behavior) : Json()}};
}

Json hpa_object(const std::string& kubernetes_namespace, const std::string& name,
                const std::string& deployment, const Fields& fields, const ChangeRecord& record) {
  Json spec = {
      {"scaleTargetRef", {{"apiVersion", "apps/v1"}, {"kind", "Deployment"}, {"name", deployment}}},
      {"minReplicas", fields["minReplicas"]},
      {"maxReplicas", fields["maxReplicas"]},
      {"metrics", Json::array({fields["cpuMetric"]})}};
  if (!part_of(fields, "behavior").is_null()) {
    spec["behavior"] = fields["behavior"];
  }
  return {{"apiVersion", "autoscaling/v2"},
          {"kind", "HorizontalPodAutoscaler"},
          {"metadata",
           {{"name", name},
            {"namespace", kubernetes_namespace},
            {"annotations", {{applied_annotation, record_text(record)}}}}},
          {"spec", spec}};
}

std::string hpa_name_of(const Tenant& tenant) {
  return tenant.hpa_name.empty() ? tenant.deployment : tenant.hpa_name;
}

// Containers are lowered from the smallest up and rounded down, so the largest takes the remainder.
std::optional<ContainerRequests> lowered_by(Millicores saved, const ContainerRequests& today) {
  const Millicores whole = sum_of(today);
  Millicores left = whole - saved;
  if (saved < 0 || today.empty() || left < std::ssize(today)) {
    return std::nullopt;
  }
  std::vector<std::pair<std::string, Millicores>> by_size(today.begin(), today.end());
  std::ranges::stable_sort(by_size, {}, &std::pair<std::string, Millicores>::second);
  ContainerRequests lowered;
  Millicores still_to_lower = whole;
  for (const auto& [name, request] : by_size) {
    const double share = static_cast<double>(left) / static_cast<double>(still_to_lower);
    lowered[name] = std::clamp<Millicores>(
        std::llround(std::floor(static_cast<double>(request) * share + 1e-6)), 1, request);
    left -= lowered[name];
    still_to_lower -= request;
  }
  return lowered;
}

Fields cpu_request_fields(const ContainerRequests& requests) {
  Fields fields = Fields::object();
  for (const auto& [name, request] : requests) {
    fields[cpu_request_prefix + name] = format_cpu(request);
  }
  return fields;
}

}  // namespace edgewise
