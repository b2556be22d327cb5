#include "outputs/plan/manifests.h"

#include <fmt/format.h>

#include "io/yaml_text.h"
#include "model/names.h"
#include "outputs/plan/object_changes.h"
#include "outputs/plan/planned_changes.h"
#include "policy/registry.h"

namespace edgewise {
namespace {

Json patch_step(const char* operation, const std::string& path, const Json& value) {
  return {{"op", operation}, {"path", path}, {"value", value}};
}

class Component {
 public:
  explicit Component(const Site& site) : site_(&site) {}

  void add_tenant(const Policy& policy, std::size_t index) {
    const Tenant& tenant = site_->tenants[index];
    const Millicores request = policy.cpu_requests[index];
    if (const auto hpa = planned_hpa(*site_, policy, index); hpa && tenant.has_hpa()) {
      patch_hpa(tenant, planned_hpa_fields(tenant, request, policy.scale[index], *hpa));
    } else if (hpa) {
      add_hpa(tenant, added_hpa_fields(tenant, request, *hpa));
    }
    if (request != tenant.pod.cpu_request) {
      patch_requests(tenant, request);
    }
  }

  // A later plan writes the same files, so that none is left stale.
  OutputFiles files() const {
    Json component = {{"apiVersion", "kustomize.config.k8s.io/v1alpha1"},
                      {"kind", "Component"},
                      {"resources", Json::array({"hpas.yaml"})}};
    if (!patches_.empty()) {
      component["patches"] = patches_;
    }
    return {{"manifests/kustomization.yaml",
             "# Written by edgewise plan. Name this folder under `components` in your "
             "kustomization.\n" +
                 yaml_document(component)},
            {"manifests/hpas.yaml",
             "# Written by edgewise plan. The HPAs that the plan adds, if any.\n" + added_hpas_}};
  }

 private:
  // A target's names are regular expressions. A base often leaves the namespace to an overlay, and
  // Kustomize then takes it for `default`.
  Json target(const char* kind, const Tenant& tenant, const std::string& name) const {
    const bool has_namesake = std::ranges::any_of(site_->tenants, [&](const Tenant& other) {
      return &other != &tenant && other.deployment == tenant.deployment;
    });
    return {{"kind", kind},
            {"name", name_pattern(name)},
            {"namespace", tenant.kubernetes_namespace + (has_namesake ? "" : "|default")}};
  }

  void add_patch(const Json& selector, const Json& patch) {
    patches_.push_back({{"target", selector}, {"patch", yaml_document(patch)}});
  }

  // The record lets a later `init` see the operator's own settings.
  static Json merge_patch(const char* version, const char* kind, const std::string& name,
                          ChangeRecord record) {
    record.is_in_git = true;
    return {{"apiVersion", version},
            {"kind", kind},
            {"metadata",
             {{"name", name}, {"annotations", {{applied_annotation, record_text(record)}}}}}};
  }

  void add_hpa(const Tenant& tenant, const Fields& fields) {
    const ChangeRecord record{.written = fields, .is_added = true, .is_in_git = true};
    added_hpas_ += added_hpas_.empty() ? "" : "---\n";
    added_hpas_ += yaml_document(hpa_object(tenant.kubernetes_namespace, hpa_name_of(tenant),
                                            tenant.deployment, fields, record));
  }

  // A merge patch would replace all of `metrics`. The test stops the build if the metric has moved.
  void patch_hpa(const Tenant& tenant, const Fields& planned) {
    const ChangeRecord record = record_between(todays_hpa_fields(tenant), planned);
    if (record.is_empty()) {
      return;
    }
    Json steps = Json::array();
    for (const auto& [field, value] : planned.items()) {
      const std::string metric = fmt::format("/spec/metrics/{}", tenant.cpu_metric_place - 1);
      if (field != "cpuMetric") {
        steps.push_back(patch_step("add", "/spec/" + field, value));
        continue;
      }
      steps.push_back(patch_step(
          "test",
          metric +
              (tenant.cpu_metric_is_of_a_container ? "/containerResource/name" : "/resource/name"),
          "cpu"));
      steps.push_back(patch_step("replace", metric, value));
    }
    const Json selector = target("HorizontalPodAutoscaler", tenant, hpa_name_of(tenant));
    add_patch(selector, steps);
    add_patch(selector, merge_patch("autoscaling/v2", "HorizontalPodAutoscaler",
                                    hpa_name_of(tenant), record));
  }

  void patch_requests(const Tenant& tenant, Millicores request) {
    const Json selector = target("Deployment", tenant, tenant.deployment);
    const auto lowered = lowered_by(tenant.pod.cpu_request - request, tenant.containers);
    if (!lowered) {
      // With no container's name, the test stops the build unless the first has the whole request.
      const std::string path = "/spec/template/spec/containers/0/resources/requests/cpu";
      add_patch(selector, Json::array({patch_step("test", path, format_cpu(tenant.pod.cpu_request)),
                                       patch_step("replace", path, format_cpu(request))}));
      return;
    }
    Json patch = merge_patch(
        "apps/v1", "Deployment", tenant.deployment,
        record_between(cpu_request_fields(tenant.containers), cpu_request_fields(*lowered)));
    // Kustomize puts the containers in the patch's order, and the first is kubectl's default.
    for (const std::string& name : tenant.container_names) {
      Json container = {{"name", name}};
      if (lowered->contains(name)) {
        container["resources"]["requests"]["cpu"] = format_cpu(lowered->at(name));
      }
      patch["spec"]["template"]["spec"]["containers"].push_back(container);
    }
    add_patch(selector, patch);
  }

  const Site* site_;
  Json patches_ = Json::array();
  std::string added_hpas_;
};

// Argo CD can tell a field by who wrote it, so its lines name no object.
constexpr const char* argo_cd_lines =
    R"(# Written by edgewise plan. Add these lines to each Argo CD Application, so that it leaves alone the
# counts and HPA settings that `edgewise run` writes.
spec:
  ignoreDifferences:
    - group: apps
      kind: Deployment
      managedFieldsManagers: [edgewise]
    - group: autoscaling
      kind: HorizontalPodAutoscaler
      managedFieldsManagers: [edgewise]
  syncPolicy:
    syncOptions: [RespectIgnoreDifferences=true]
)";

constexpr const char* flux_heading =
    R"(# Written by edgewise plan. Once the component is synced, add these lines to each Flux Kustomization,
# so that it leaves alone the counts and HPA settings that `edgewise run` writes. Flux does not update
# a field that it ignores, so take them out before you change or remove the component.
# In a HelmRelease, the same `ignore` goes under spec.driftDetection. Where a Kustomization has no
# `ignore`, leave `replicas` out of these Deployments, and annotate these HPAs
# kustomize.toolkit.fluxcd.io/ssa: IfNotPresent.
)";

// An ignored field no longer follows Git, so they name only what `run` keeps writing.
std::string flux_lines(const Site& site, const Policy& policy) {
  Json rules = Json::array();
  for (std::size_t index = 0; index < site.tenants.size(); ++index) {
    const Tenant& tenant = site.tenants[index];
    const auto ignore = [&](const char* kind, const std::string& name, const Json& paths) {
      const Json target = {
          {"kind", kind}, {"name", name_pattern(name)}, {"namespace", tenant.kubernetes_namespace}};
      rules.push_back({{"target", target}, {"paths", paths}});
    };
    if (tenant.is_kept()) {
      continue;
    }
    ignore("Deployment", tenant.deployment, Json::array({"/spec/replicas"}));
    const ScalingMethod& method = scaler_of(policy.scale[index]);
    if (method.needs_controller && planned_hpa(site, policy, index)) {
      ignore("HorizontalPodAutoscaler", hpa_name_of(tenant),
             {"/spec/minReplicas", "/spec/maxReplicas", "/spec/metrics", "/spec/behavior"});
    }
  }
  return flux_heading + yaml_document({{"spec", {{"ignore", rules}}}});
}

}  // namespace

OutputFiles manifest_files(const Site& site, const Policy& policy) {
  Component component(site);
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    component.add_tenant(policy, tenant);
  }
  OutputFiles files = component.files();
  files["manifests/argocd.yaml"] = argo_cd_lines;
  files["manifests/flux.yaml"] = flux_lines(site, policy);
  return files;
}

}  // namespace edgewise
