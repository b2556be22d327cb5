#include "cluster/kubernetes/workload_objects.h"

#include <fmt/format.h>

#include <boost/crc.hpp>

#include "cluster/kubernetes/pod_requests.h"

namespace edgewise {
namespace {

std::string scaling_tool_of(const Json& object) {
  const std::string owner = text_of(controller_of(object), {"kind"});
  if (owner == "ScaledObject" ||
      label_of(object, "app.kubernetes.io/managed-by") == "keda-operator" ||
      !label_of(object, "scaledobject.keda.sh/name").empty()) {
    return "KEDA";
  }
  if (owner == "Revision" || !label_of(object, "serving.knative.dev/revision").empty()) {
    return "Knative";
  }
  return "";
}

// Sorting the keys makes it the same however the server orders them.
std::string checksum_of(const Json& json) {
  const std::string text = nlohmann::json(json).dump();
  boost::crc_32_type checksum;
  checksum.process_bytes(text.data(), text.size());
  return fmt::format("x{:08x}", checksum.checksum());
}

Json pod_settings(const Json& object) {
  const ClusterDeployment deployment = deployment_from(object);
  const Json spec = with_cpu_requests(part_of(object, {"spec", "template", "spec"}),
                                      cpu_requests_in(deployment.changeable.original()));
  const auto& [cpu, memory, pods, extended] = effective_requests(spec);
  const ClusterPod& pod = deployment.new_pod;
  Json settings = {cpu,
                   memory,
                   extended,
                   is_guaranteed(spec),
                   pod.rules,
                   pod.node,
                   pod.claims,
                   pod.empty_dirs,
                   pod.why_it_cannot_move,
                   deployment.is_recreated,
                   deployment.forbids_surge};
  for (const ClusterContainer& container : containers_of(spec)) {
    settings.push_back(
        {container.name, container.cpu_request.value_or(0), container.cpu_limit.value_or(0)});
  }
  return settings;
}

}  // namespace

Json pod_object_of(const Json& deployment) {
  const std::string hash = "template";
  Json pod = part_of(deployment, {"spec", "template"});
  Json& metadata = pod["metadata"];
  metadata["name"] = name_of(deployment);
  metadata["namespace"] = namespace_of(deployment);
  metadata["labels"]["pod-template-hash"] = hash;
  metadata["ownerReferences"] = {
      {{"kind", "ReplicaSet"}, {"name", name_of(deployment) + '-' + hash}, {"controller", true}}};
  return pod;
}

ClusterDeployment deployment_from(const Json& object) {
  const Json& strategy = part_of(object, {"spec", "strategy"});
  const Json& surge = part_of(strategy, {"rollingUpdate", "maxSurge"});
  ClusterDeployment deployment{.changeable = changeable_from(object, deployment_kind),
                               .is_recreated = part_of(strategy, "type") == "Recreate",
                               .forbids_surge = surge == 0 || surge == "0%",
                               .scaling_tool = scaling_tool_of(object)};
  const Json& status = part_of(object, "status");
  deployment.has_old_pods =
      part_of(status, "replicas") > std::max(Json(0), part_of(status, "updatedReplicas"));
  try {
    deployment.new_pod = pod_from(pod_object_of(object));
    if (const Json& given = part_of(strategy, {"rollingUpdate", "maxUnavailable"});
        !given.is_null()) {
      pods_in(given, 1, false);
      deployment.max_unavailable = given;
    }
  } catch (const std::exception& error) {
    deployment.new_pod.fault = why_not_understood(error);
  }
  if (deployment.changeable.fault.empty()) {
    deployment.changeable.fault = deployment.new_pod.fault;
  }
  return deployment;
}

ClusterHpa hpa_from(const Json& object) {
  const Json& spec = part_of(object, "spec");
  const std::vector<std::size_t> places = cpu_metric_places(spec);
  ClusterHpa hpa{.changeable = changeable_from(object, hpa_kind),
                 .cpu_metric_place = places.empty() ? 0 : places.front(),
                 .scaling_tool = scaling_tool_of(object)};
  hpa.cpu_metrics = hpa.changeable.without_run()["cpuMetric"].is_null() ? 0 : places.size();
  for (const Json& metric : part_of(spec, "metrics")) {
    if (part_of(resource_of(metric), "name") != "cpu") {
      hpa.other_metrics.push_back(metric);
    }
  }
  if (const std::string kind = text_of(spec, {"scaleTargetRef", "kind"});
      kind == deployment_kind || kind == "Rollout") {
    hpa.target = namespace_of(object) + '/' + text_of(spec, {"scaleTargetRef", "name"});
  }
  return hpa;
}

std::map<std::string, std::string> checksums_of(const Json& deployment, const ClusterHpa* hpa) {
  const bool has_hpa = hpa != nullptr && !hpa->changeable.by_apply.is_added;
  return {
      {"pod", checksum_of(pod_settings(deployment))},
      {"hpa", has_hpa ? checksum_of({hpa->changeable.original(), hpa->other_metrics}) : "none"}};
}

}  // namespace edgewise
