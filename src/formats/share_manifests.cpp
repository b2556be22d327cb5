#include "formats/share_manifests.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "formats/yaml_text.h"
#include "policy/registry.h"

namespace edgewise {
namespace {

std::string class_name(const Tenant& tenant) {
  return fmt::format("edgewise.{}.{}", tenant.kubernetes_namespace, tenant.deployment);
}

// It orders the scheduler's queue and evicts nobody, as in the replay.
Json priority_class(const Site& site, const Tenant& tenant) {
  const auto below = std::ranges::count_if(
      site.tenants, [&](const Tenant& other) { return other.priority > tenant.priority; });
  return {{"apiVersion", "scheduling.k8s.io/v1"},
          {"kind", "PriorityClass"},
          {"metadata", {{"name", class_name(tenant)}}},
          {"value", below + 1},
          {"preemptionPolicy", "Never"}};
}

// A rollout or a drain starts pods before it stops any, so the quota leaves room for as many again.
Json resource_quota(const Tenant& tenant, Millicores request, const Sharer::Share& share) {
  const int pods = 2 * share.most;
  Json hard = {{"pods", std::to_string(pods)}};
  // Under a quota on requests, a pod whose sidecar has none would be refused.
  if (tenant.container.empty()) {
    hard["requests.cpu"] = format_cpu(share.most * (request + tenant.pod.cpu_request));
  }
  const Json of_class = {{"scopeName", "PriorityClass"},
                         {"operator", "In"},
                         {"values", Json::array({class_name(tenant)})}};
  return {{"apiVersion", "v1"},
          {"kind", "ResourceQuota"},
          {"metadata",
           {{"name", class_name(tenant)},
            {"namespace", tenant.kubernetes_namespace},
            {"annotations",
             {{"edgewise/guaranteed-pods", std::to_string(share.guaranteed)},
              {"edgewise/most-pods", std::to_string(share.most)}}}}},
          {"spec",
           {{"hard", hard}, {"scopeSelector", {{"matchExpressions", Json::array({of_class})}}}}}};
}

Json json_patch_step(const std::string& path, const std::string& value) {
  return {{"op", "add"}, {"path", "/spec/template/spec/" + path}, {"value", value}};
}

// A merge patch finds a container by its name; without one, a JSON patch takes the first.
std::pair<std::string_view, Json> pod_patch(const Tenant& tenant, Millicores request) {
  const bool is_lowered = request != tenant.pod.cpu_request;
  if (is_lowered && tenant.container.empty()) {
    return {
        "json",
        Json::array({json_patch_step("priorityClassName", class_name(tenant)),
                     json_patch_step("containers/0/resources/requests/cpu", format_cpu(request))})};
  }
  Json spec = {{"priorityClassName", class_name(tenant)}};
  if (is_lowered) {
    const Millicores its_part =
        std::llround(std::ceil(static_cast<double>(request) * tenant.container_share));
    spec["containers"].push_back({{"name", tenant.container},
                                  {"resources", {{"requests", {{"cpu", format_cpu(its_part)}}}}}});
  }
  return {"strategic", {{"spec", {{"template", {{"spec", spec}}}}}}};
}

}  // namespace

std::string share_manifests(const Site& site, const Policy& policy) {
  const auto sharer =
      method_named(sharing_methods(), policy.share.method).start(site, policy.share.settings, {});
  std::string documents =
      "# Written by edgewise plan. A quota counts the pods that the patches in pods/ put in its "
      "class.\n";
  for (std::size_t index = 0; index < site.tenants.size(); ++index) {
    const Tenant& tenant = site.tenants[index];
    documents += fmt::format(
        "{}{}---\n{}", index == 0 ? "" : "---\n", yaml_document(priority_class(site, tenant)),
        yaml_document(resource_quota(tenant, policy.cpu_requests[index], sharer->share_of(index))));
  }
  return documents;
}

OutputFiles pod_patches(const Site& site, const Policy& policy, const OutputFiles& placements) {
  // Kubernetes' names hold nothing that a shell would read.
  std::string script =
      "#!/bin/sh\n# Written by edgewise plan. Run it after `kubectl apply -k`. It restarts the "
      "pods.\n"
      "# Its arguments go to kubectl, such as --dry-run=server.\nset -e\nhere=$(dirname \"$0\")\n";
  OutputFiles files;
  for (std::size_t index = 0; index < site.tenants.size(); ++index) {
    const Tenant& tenant = site.tenants[index];
    const auto [type, patch] = pod_patch(tenant, policy.cpu_requests[index]);
    const std::string name =
        fmt::format("{}.{}.yaml", tenant.kubernetes_namespace, tenant.deployment);
    const auto apply = [&](std::string_view how, std::string_view folder) {
      script += fmt::format(
          "kubectl -n {} patch deployment {} --type {} --patch-file \"$here/{}/{}\" \"$@\"\n",
          tenant.kubernetes_namespace, tenant.deployment, how, folder, name);
    };
    files["manifests/pods/" + name] =
        "# Written by edgewise plan. patch-pods.sh applies it.\n" + yaml_document(patch);
    apply(type, "pods");
    if (placements.contains("manifests/placement/" + name)) {
      apply("strategic", "placement");
    }
  }
  files["manifests/patch-pods.sh"] = script;
  return files;
}

}  // namespace edgewise
