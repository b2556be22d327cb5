#include "formats/manifests.h"

#include <cmath>

#include "formats/placement_manifests.h"
#include "formats/share_manifests.h"
#include "formats/yaml_text.h"
#include "policy/registry.h"
#include "policy/scale/hpa.h"

namespace edgewise {
namespace {

Json hpa_manifest(const Tenant& tenant, Millicores request, const HpaSpec& hpa) {
  const std::string& name = tenant.hpa_name.empty() ? tenant.deployment : tenant.hpa_name;
  Json spec = {{"scaleTargetRef",
                {{"apiVersion", "apps/v1"}, {"kind", "Deployment"}, {"name", tenant.deployment}}},
               {"minReplicas", hpa.min_replicas},
               {"maxReplicas", hpa.max_replicas},
               {"metrics", Json::array({cpu_metric(tenant, request, hpa.metrics.front().target)})}};
  if (hpa.behavior) {
    spec["behavior"] = behavior_to_json(*hpa.behavior);
  }
  return {{"apiVersion", "autoscaling/v2"},
          {"kind", "HorizontalPodAutoscaler"},
          {"metadata", {{"name", name}, {"namespace", tenant.kubernetes_namespace}}},
          {"spec", spec}};
}

}  // namespace

// An HPA on one container sees only that container's part of the use that the replay saw. Where
// the plan lowers the request, the target is in millicores, so that it means the same before and
// after the pods are patched.
Json cpu_metric(const Tenant& tenant, Millicores request, std::int64_t target_percent) {
  const double percent = static_cast<double>(target_percent) * tenant.container_share;
  const auto at_least_one = [](double value) {
    return std::max<std::int64_t>(1, static_cast<std::int64_t>(value));
  };
  Json cpu = {{"name", "cpu"},
              {"target", {{"type", "Utilization"}, {"averageUtilization", at_least_one(percent)}}}};
  if (request != tenant.pod.cpu_request) {
    cpu["target"] = {
        {"type", "AverageValue"},
        {"averageValue", format_cpu(at_least_one(percent * static_cast<double>(request) / 100))}};
  }
  if (tenant.container.empty()) {
    return {{"type", "Resource"}, {"resource", cpu}};
  }
  cpu["container"] = tenant.container;
  return {{"type", "ContainerResource"}, {"containerResource", cpu}};
}

HpaSpec planned_hpa(const Site& site, const Policy& policy, std::size_t tenant) {
  const Choice& choice = policy.scale[tenant];
  const auto as_hpa = method_named(scaling_methods(), choice.method).as_hpa;
  return as_hpa != nullptr ? as_hpa(site.tenants[tenant], choice.settings)
                           : hpa_from_settings(site.tenants[tenant], policy.fallback_hpas[tenant]);
}

// One file for all tenants, so that a later plan with fewer of them leaves nothing stale.
OutputFiles manifest_files(const Site& site, const Policy& policy) {
  std::string hpas =
      "# Written by edgewise plan. Each HPA updates the one of its name: `kubernetes.hpa` in the\n"
      "# site file, or else the Deployment's. Two HPAs on one Deployment would fight.\n";
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    hpas += tenant == 0 ? "" : "---\n";
    hpas += yaml_document(hpa_manifest(site.tenants[tenant], policy.cpu_requests[tenant],
                                       planned_hpa(site, policy, tenant)));
  }
  OutputFiles files = placement_patches(site);
  files["manifests/hpas.yaml"] = hpas;
  files["manifests/shares.yaml"] = share_manifests(site, policy);
  files.merge(pod_patches(site, policy, files));
  Json resources = Json::array({"hpas.yaml", "shares.yaml"});
  if (const std::string budgets = budget_manifests(site); !budgets.empty()) {
    files["manifests/budgets.yaml"] = budgets;
    resources.push_back("budgets.yaml");
  }
  files["manifests/kustomization.yaml"] =
      yaml_document({{"apiVersion", "kustomize.config.k8s.io/v1beta1"},
                     {"kind", "Kustomization"},
                     {"resources", resources}});
  return files;
}

}  // namespace edgewise
