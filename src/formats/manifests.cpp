#include "formats/manifests.h"

#include <yaml-cpp/yaml.h>

#include "policy/registry.h"

namespace edgewise {
namespace {

void emit_yaml(YAML::Emitter& out, const Json& json) {
  if (json.is_object()) {
    out << YAML::BeginMap;
    for (const auto& [key, value] : json.items()) {
      out << YAML::Key << key << YAML::Value;
      emit_yaml(out, value);
    }
    out << YAML::EndMap;
  } else if (json.is_array()) {
    out << YAML::BeginSeq;
    for (const Json& item : json) {
      emit_yaml(out, item);
    }
    out << YAML::EndSeq;
  } else if (json.is_string()) {
    // Unquoted, a Deployment named 123 or off would not be a string.
    out << YAML::DoubleQuoted << json.get<std::string>();
  } else {
    out << json.get<std::int64_t>();
  }
}

std::string yaml_document(const Json& json) {
  YAML::Emitter out;
  emit_yaml(out, json);
  return std::string(out.c_str()) + '\n';
}

Json hpa_manifest(const Tenant& tenant, const HpaSpec& hpa) {
  const Json cpu = {
      {"name", "cpu"},
      {"target", {{"type", "Utilization"}, {"averageUtilization", hpa.metrics.front().target}}}};
  Json spec = {{"scaleTargetRef",
                {{"apiVersion", "apps/v1"}, {"kind", "Deployment"}, {"name", tenant.deployment}}},
               {"minReplicas", hpa.min_replicas},
               {"maxReplicas", hpa.max_replicas},
               {"metrics", Json::array({{{"type", "Resource"}, {"resource", cpu}}})}};
  if (hpa.behavior) {
    spec["behavior"] = behavior_to_json(*hpa.behavior);
  }
  return {{"apiVersion", "autoscaling/v2"},
          {"kind", "HorizontalPodAutoscaler"},
          {"metadata", {{"name", tenant.deployment}, {"namespace", tenant.kubernetes_namespace}}},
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
      "# Written by edgewise plan. Each HPA is named after its Deployment and updates one of that\n"
      "# name. If a Deployment's HPA has another name, use that name here: two HPAs would fight.\n";
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    hpas += tenant == 0 ? "" : "---\n";
    hpas += yaml_document(hpa_manifest(site.tenants[tenant], planned_hpa(site, policy, tenant)));
  }
  const Json kustomization = {{"apiVersion", "kustomize.config.k8s.io/v1beta1"},
                              {"kind", "Kustomization"},
                              {"resources", Json::array({"hpas.yaml"})}};
  return {{"manifests/hpas.yaml", hpas},
          {"manifests/kustomization.yaml", yaml_document(kustomization)}};
}

}  // namespace edgewise
