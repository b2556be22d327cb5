#include "formats/manifests.h"

#include <cmath>

#include "formats/placement_manifests.h"
#include "formats/yaml_text.h"
#include "policy/registry.h"

namespace edgewise {
namespace {

// An HPA on one container sees only that container's part of the use that the replay saw.
Json cpu_metric(const Tenant& tenant, std::int64_t target_percent) {
  const double seen = std::floor(static_cast<double>(target_percent) * tenant.container_share);
  Json cpu = {{"name", "cpu"},
              {"target",
               {{"type", "Utilization"}, {"averageUtilization", std::max(1L, std::lround(seen))}}}};
  if (tenant.container.empty()) {
    return {{"type", "Resource"}, {"resource", cpu}};
  }
  cpu["container"] = tenant.container;
  return {{"type", "ContainerResource"}, {"containerResource", cpu}};
}

Json hpa_manifest(const Tenant& tenant, const HpaSpec& hpa) {
  const std::string& name = tenant.hpa_name.empty() ? tenant.deployment : tenant.hpa_name;
  Json spec = {{"scaleTargetRef",
                {{"apiVersion", "apps/v1"}, {"kind", "Deployment"}, {"name", tenant.deployment}}},
               {"minReplicas", hpa.min_replicas},
               {"maxReplicas", hpa.max_replicas},
               {"metrics", Json::array({cpu_metric(tenant, hpa.metrics.front().target)})}};
  if (hpa.behavior) {
    spec["behavior"] = behavior_to_json(*hpa.behavior);
  }
  return {{"apiVersion", "autoscaling/v2"},
          {"kind", "HorizontalPodAutoscaler"},
          {"metadata", {{"name", name}, {"namespace", tenant.kubernetes_namespace}}},
          {"spec", spec}};
}

}  // namespace

HpaSpec planned_hpa(const Site& site, const Policy& policy, std::size_t tenant) {
  const Choice& choice = policy.scale[tenant];
  return method_named(scaling_methods(), choice.method)
      .as_hpa(site.tenants[tenant], choice.settings);
}

// One file for all tenants, so that a later plan with fewer of them leaves nothing stale.
OutputFiles manifest_files(const Site& site, const Policy& policy) {
  std::string hpas =
      "# Written by edgewise plan. Each HPA updates the one of its name: `kubernetes.hpa` in the\n"
      "# site file, or else the Deployment's. Two HPAs on one Deployment would fight.\n";
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    hpas += tenant == 0 ? "" : "---\n";
    hpas += yaml_document(hpa_manifest(site.tenants[tenant], planned_hpa(site, policy, tenant)));
  }
  OutputFiles files = placement_patches(site);
  files["manifests/hpas.yaml"] = hpas;
  Json resources = Json::array({"hpas.yaml"});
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
