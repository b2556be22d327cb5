#include "formats/placement_manifests.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "formats/names.h"
#include "formats/tenant_fields.h"
#include "formats/yaml_text.h"

namespace edgewise {
namespace {

// The site file does not know a Deployment's own labels, so its patch adds one to select pods by.
Json pod_label(const Tenant& tenant) {
  constexpr std::size_t longest_value = 63;
  return {{"edgewise-deployment", kubernetes_spelling(tenant.deployment.substr(0, longest_value))}};
}

// With two budgets on a pod, Kubernetes refuses to evict it at all.
bool needs_budget(const Tenant& tenant) {
  return tenant.min_available > 0 && tenant.budget_name.empty();
}

// A term may name only one node. The hostname label could list them all, but need not be the name.
Json node_affinity(const std::vector<std::string>& nodes) {
  Json terms = Json::array();
  for (const std::string& node : nodes) {
    const Json field = {
        {"key", "metadata.name"}, {"operator", "In"}, {"values", Json::array({node})}};
    terms.push_back({{"matchFields", Json::array({field})}});
  }
  return {{"requiredDuringSchedulingIgnoredDuringExecution", {{"nodeSelectorTerms", terms}}}};
}

// A hard constraint would leave pods Pending whenever a server is full or has failed.
Json spread_constraint(const Tenant& tenant) {
  return {{"maxSkew", 1},
          {"topologyKey", "kubernetes.io/hostname"},
          {"whenUnsatisfiable", "ScheduleAnyway"},
          {"labelSelector", {{"matchLabels", pod_label(tenant)}}}};
}

Json pod_template_changes(const Site& site, const Tenant& tenant) {
  Json changes;
  if (tenant.spread > 1 || needs_budget(tenant)) {
    changes["metadata"]["labels"] = pod_label(tenant);
  }
  if (const auto nodes = servers_open_to(site, tenant); nodes.size() < site.servers.size()) {
    changes["spec"]["affinity"]["nodeAffinity"] = node_affinity(nodes);
  }
  if (tenant.spread > 1) {
    changes["spec"]["topologySpreadConstraints"] = Json::array({spread_constraint(tenant)});
  }
  return changes;
}

Json deployment_metadata(const Tenant& tenant) {
  return {{"name", tenant.deployment}, {"namespace", tenant.kubernetes_namespace}};
}

}  // namespace

OutputFiles placement_patches(const Site& site) {
  OutputFiles files;
  for (const Tenant& tenant : site.tenants) {
    const Json changes = pod_template_changes(site, tenant);
    if (changes.is_null()) {
      continue;
    }
    const std::string name =
        fmt::format("{}.{}.yaml", tenant.kubernetes_namespace, tenant.deployment);
    files["manifests/placement/" + name] =
        "# Written by edgewise plan. patch-pods.sh applies it.\n" +
        yaml_document({{"apiVersion", "apps/v1"},
                       {"kind", "Deployment"},
                       {"metadata", deployment_metadata(tenant)},
                       {"spec", {{"template", changes}}}});
  }
  return files;
}

std::string budget_manifests(const Site& site) {
  std::string documents;
  for (const Tenant& tenant : site.tenants) {
    if (!needs_budget(tenant)) {
      continue;
    }
    documents += documents.empty()
                     ? "# Written by edgewise plan. Each selects the label that the Deployment's "
                       "patch in placement/ adds.\n"
                     : "---\n";
    const Json spec = {{"minAvailable", tenant.min_available},
                       {"selector", {{"matchLabels", pod_label(tenant)}}}};
    documents += yaml_document({{"apiVersion", "policy/v1"},
                                {"kind", "PodDisruptionBudget"},
                                {"metadata", deployment_metadata(tenant)},
                                {"spec", spec}});
  }
  return documents;
}

}  // namespace edgewise
