#include "survey/objects/inventory.h"

#include <fmt/format.h>

#include <algorithm>

#include "survey/objects/namespace_rules.h"

namespace edgewise {
namespace {

HpaSettings settings_of(const ClusterHpa& hpa) {
  const Fields fields = hpa.changeable.original();
  const Json& resource = resource_of(fields["cpuMetric"]);
  HpaSettings settings{.name = hpa.changeable.name,
                       .min_replicas = std::clamp<int>(fields["minReplicas"], 1, most_replicas),
                       .cpu_average = amount_of(part_of(resource, "target"), "averageValue", 1e3),
                       .container = text_of(resource, {"container"}),
                       .cpu_metric_place = hpa.cpu_metric_place,
                       .has_other_metrics = !hpa.other_metrics.empty()};
  settings.max_replicas =
      std::clamp<int>(fields["maxReplicas"], settings.min_replicas, most_replicas);
  if (const Json& percent = part_of(resource, {"target", "averageUtilization"});
      percent.is_number()) {
    settings.cpu_percent = percent.get<int>();
  }
  if (!fields["behavior"].is_null()) {
    settings.behavior = behavior_to_json(behavior_from_json(fields["behavior"])).dump();
  }
  return settings;
}

void put_main_container_first(const Json& pod, SurveyedWorkload& workload) {
  const std::string by_default = annotation_of(pod, "kubectl.kubernetes.io/default-container");
  // The HPA's choice, then kubectl's, then the first that requests CPU.
  std::ranges::stable_sort(
      workload.containers, std::greater{}, [&](const ClusterContainer& container) {
        return std::tuple(workload.hpa && container.name == workload.hpa->container,
                          container.name == by_default, container.cpu_request.has_value());
      });
}

// A request that `apply` has lowered counts as it was before, also in a pod that is still to be
// replaced.
Json with_original_requests(const Json& pod_spec, const ChangeRecord& by_apply,
                            const Fields& original) {
  ContainerRequests requests = cpu_requests_in(original);
  std::erase_if(requests, [&](const auto& request) {
    const std::string field = cpu_request_prefix + request.first;
    return !by_apply.written.contains(field) &&
           !(by_apply.replaces && by_apply.replaces->written.contains(field));
  });
  return with_cpu_requests(pod_spec, requests);
}

void read_new_pod(Json pod, SurveyedWorkload& workload) {
  if (const ClusterDeployment* deployment = workload.now->deployment;
      !workload.deployment.is_null()) {
    const Changeable& changeable = deployment->changeable;
    pod["spec"] = with_original_requests(pod["spec"], changeable.by_apply, changeable.original());
  }
  pod.erase("status");
  pod["spec"].erase("nodeName");
  pod["metadata"].erase("deletionTimestamp");
  workload.pod_spec = pod["spec"];
  workload.new_pod = pod_from(pod);
  workload.containers = containers_of(workload.pod_spec);
  put_main_container_first(pod, workload);
}

std::string other_scaler_of(const SurveyedWorkload& workload) {
  if (std::string other = workload.now->other_scaler(); !other.empty()) {
    return other;
  }
  if (workload.now->is_paused()) {
    return fmt::format("whoever marked it {}", pause_annotation);
  }
  return workload.replicas == 0 ? "whatever has scaled it to zero" : "";
}

// `newest_pod` is null if it has none, and `deployment` for a Rollout.
SurveyedWorkload surveyed(const std::string& full_name, const ClusterWorkload& now,
                          const Json* deployment, const Json* newest_pod) {
  const std::size_t slash = full_name.find('/');
  SurveyedWorkload workload{.kubernetes_namespace = full_name.substr(0, slash),
                            .name = full_name.substr(slash + 1),
                            .now = &now,
                            .replicas = now.replicas()};
  if (now.own_hpa() != nullptr && now.hpa()->changeable.fault.empty()) {
    workload.hpa = settings_of(*now.hpa());
  }
  if (deployment != nullptr) {
    workload.deployment = *deployment;
    workload.replicas =
        std::min(now.deployment->changeable.original()["replicas"].get<int>(), most_replicas);
    workload.checksums = checksums_of(*deployment, now.hpa());
  }
  workload.other_scaler = other_scaler_of(workload);
  read_new_pod(newest_pod ? *newest_pod : pod_object_of(*deployment), workload);
  return workload;
}

void add_services(const Json& services, SurveyedWorkload& workload) {
  for (const Json& service : services) {
    const Json& selector = part_of(service, {"spec", "selector"});
    if (namespace_of(service) == workload.kubernetes_namespace && !selector.empty() &&
        has_labels(selector, workload.new_pod.labels)) {
      workload.services.push_back(name_of(service));
    }
  }
}

Json list_or_warn(Kubernetes& kubernetes, const std::string& path, Inventory& inventory) {
  auto [items, is_forbidden] = kubernetes.list_if_allowed(path);
  if (is_forbidden) {
    inventory.warnings.push_back(
        fmt::format("{} may not be listed, so its objects are left out; grant `list` on it", path));
  }
  return std::move(items);
}

void add_routes(Kubernetes& kubernetes, Inventory& inventory) {
  inventory.ingresses = list_or_warn(kubernetes, "/apis/networking.k8s.io/v1/ingresses", inventory);
  for (const char* group : {"traefik.io", "traefik.containo.us"}) {
    for (Json& route : list_or_warn(
             kubernetes, fmt::format("/apis/{}/v1alpha1/ingressroutes", group), inventory)) {
      inventory.ingress_routes.push_back(std::move(route));
    }
  }
  for (const char* kind : {"httproute", "grpcroute"}) {
    for (Json& route : list_or_warn(
             kubernetes, fmt::format("/apis/gateway.networking.k8s.io/v1/{}s", kind), inventory)) {
      route["kind"] = kind;
      inventory.gateway_routes.push_back(std::move(route));
    }
  }
}

const Json* newest_pod(const Inventory& inventory, const ClusterWorkload& workload,
                       const char* owner_kind) {
  const ClusterPod* newest = nullptr;
  for (const ClusterPod* pod : workload.pods) {
    if (pod->owner_kind == owner_kind && pod->fault.empty() &&
        (!newest || pod->created > newest->created)) {
      newest = pod;
    }
  }
  return newest ? &inventory.pod_objects[newest - inventory.pods.data()] : nullptr;
}

void add_workload(Inventory& inventory, const Json& quotas, const std::string& name,
                  const Json* deployment, const Json* pod) try {
  SurveyedWorkload workload =
      surveyed(name, inventory.snapshot.workloads.at(name), deployment, pod);
  add_services(inventory.services, workload);
  workload.quota_room = room_under_quotas(quotas, workload);
  read_budgets(inventory.budgets, workload);
  if (!workload.containers.empty()) {
    inventory.workloads.push_back(std::move(workload));
  }
} catch (const std::exception& error) {
  inventory.warnings.push_back(
      fmt::format("{} {}, and is left alone", name, why_not_understood(error)));
}

void add_cron_job(const Json& cron_job, Inventory& inventory) try {
  Json pod = part_of(cron_job, {"spec", "jobTemplate", "spec", "template"});
  if (part_of(cron_job, {"spec", "suspend"}) == true || !pod.is_object()) {
    return;
  }
  Json& metadata = pod["metadata"];
  metadata["name"] = name_of(cron_job);
  metadata["namespace"] = namespace_of(cron_job);
  metadata["ownerReferences"] = {
      {{"kind", "Job"}, {"name", name_of(cron_job)}, {"controller", true}}};
  pod["spec"].erase("nodeName");
  SurveyedCronJob found{namespace_of(cron_job), name_of(cron_job), pod_from(pod)};
  if (found.new_pod.fault.empty()) {
    inventory.cron_jobs.push_back(std::move(found));
  } else {
    inventory.warnings.push_back(
        fmt::format("the CronJob {} {}, and is left out", found.full_name(), found.new_pod.fault));
  }
} catch (const std::exception& error) {
  inventory.warnings.push_back(fmt::format("the CronJob {} {}, and is left out",
                                           full_name_of(cron_job), why_not_understood(error)));
}

}  // namespace

// A CronJob names each Job after itself and the minute for which it is due.
bool SurveyedCronJob::owns(const ClusterPod& pod) const {
  const std::string stem = fmt::format("{}/Job/{}-", kubernetes_namespace, name);
  return pod.owner.starts_with(stem) &&
         pod.owner.find_first_not_of("0123456789", stem.size()) == std::string::npos;
}

Inventory take_inventory(Kubernetes& kubernetes) {
  Inventory inventory(kubernetes);
  inventory.warnings = inventory.snapshot.faults();
  inventory.services = kubernetes.list("/api/v1/services");
  inventory.limit_ranges = list_or_warn(kubernetes, "/api/v1/limitranges", inventory);
  const Json quotas = list_or_warn(kubernetes, "/api/v1/resourcequotas", inventory);
  add_routes(kubernetes, inventory);
  inventory.node_names = NodeNames(kubernetes.list("/api/v1/nodes"));
  const std::size_t warnings = inventory.warnings.size();
  const Json cron_jobs = list_or_warn(kubernetes, "/apis/batch/v1/cronjobs", inventory);
  inventory.lists_cron_jobs = inventory.warnings.size() == warnings;
  for (const Json& cron_job : cron_jobs) {
    add_cron_job(cron_job, inventory);
  }
  for (const auto& [name, now] : inventory.snapshot.workloads) {
    if (const Json* pod = newest_pod(inventory, now, "Rollout");
        pod && !now.pods.front()->template_hash.empty()) {
      add_workload(inventory, quotas, name, nullptr, pod);
    } else if (now.deployment && now.deployment->changeable.fault.empty()) {
      add_workload(inventory, quotas, name, &inventory.deployment_objects.at(name),
                   newest_pod(inventory, now, deployment_kind));
    }
  }
  return inventory;
}

}  // namespace edgewise
