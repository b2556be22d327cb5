#include "cluster/digests.h"

#include <fmt/format.h>

#include <cmath>

#include "cluster/objects.h"
#include "formats/timestamps.h"

namespace edgewise {
namespace {

Json condition_of(const Json& object, const char* type) {
  for (const Json& condition : part_of(object, {"status", "conditions"})) {
    if (text_of(condition, {"type"}) == type) {
      return condition;
    }
  }
  return {};
}

Json controller_of(const Json& object) {
  for (const Json& owner : part_of(object, {"metadata", "ownerReferences"})) {
    if (part_of(owner, "controller") == true) {
      return owner;
    }
  }
  return {};
}

UnixTime time_in(const Json& object, std::initializer_list<const char*> keys) {
  const std::string text = text_of(object, keys);
  return text.empty() ? 0 : parse_timestamp(text, "UTC");
}

// A Deployment's emptyDir is lost at every rollout, so it is scratch space. Another's may not be.
bool is_local(const Json& volume, const ClusterPod& pod) {
  return volume.contains("hostPath") || (pod.deployment.empty() && volume.contains("emptyDir") &&
                                         text_of(volume, {"emptyDir", "medium"}) != "Memory");
}

std::string why_it_cannot_move(const Json& object, const ClusterPod& pod) {
  if (pod.is_per_node) {
    return "";
  }
  if (controller_of(object).is_null()) {
    return "no controller would replace the pod " + pod.full_name();
  }
  if (text_of(pod.labels, {"app.kubernetes.io/name"}) == "edgewise") {
    return "it runs edgewise itself";
  }
  if (text_of(object, {"metadata", "annotations",
                       "cluster-autoscaler.kubernetes.io/safe-to-evict"}) == "false") {
    return fmt::format("the pod {} is marked as not safe to evict", pod.full_name());
  }
  for (const Json& volume : part_of(object, {"spec", "volumes"})) {
    if (is_local(volume, pod)) {
      return fmt::format("the pod {} has a local volume", pod.full_name());
    }
  }
  return "";
}

}  // namespace

std::string name_of(const Json& object) {
  return text_of(object, {"metadata", "name"});
}

std::string namespace_of(const Json& object) {
  return text_of(object, {"metadata", "namespace"});
}

bool is_paused(const Json& object) {
  const Json& pause = part_of(object, {"metadata", "annotations", pause_annotation});
  return !pause.is_null() && pause != "false";
}

std::optional<std::int64_t> amount_of(const Json& resources, const char* name, double times) {
  const std::string text = text_of(resources, {name});
  return text.empty() ? std::nullopt : std::optional(std::llround(parse_quantity(text) * times));
}

std::vector<ClusterContainer> containers_of(const Json& pod_spec) {
  std::vector<ClusterContainer> containers;
  for (const char* list : {"containers", "initContainers"}) {
    for (const Json& container : part_of(pod_spec, {list})) {
      if (list == std::string_view("initContainers") &&
          text_of(container, {"restartPolicy"}) != "Always") {
        continue;
      }
      // A missing request defaults to the limit.
      const Json& requests = part_of(container, {"resources", "requests"});
      const Json& limits = part_of(container, {"resources", "limits"});
      const auto limit = amount_of(limits, "cpu", 1e3);
      const Millicores request = amount_of(requests, "cpu", 1e3).value_or(limit.value_or(0));
      containers.push_back(
          {.name = text_of(container, {"name"}),
           .cpu_request = request > 0 ? std::optional(request) : std::nullopt,
           .cpu_limit = limit == 0 ? std::nullopt : limit,
           .memory =
               amount_of(requests, "memory").value_or(amount_of(limits, "memory").value_or(0))});
    }
  }
  return containers;
}

ClusterNode node_from(const Json& object) {
  const Json& allocatable = part_of(object, {"status", "allocatable"});
  const Json ready = condition_of(object, "Ready");
  ClusterNode node{.name = name_of(object),
                   .allocatable = {.cpu = amount_of(allocatable, "cpu", 1e3).value_or(0),
                                   .memory = amount_of(allocatable, "memory").value_or(0),
                                   .pods = amount_of(allocatable, "pods").value_or(110)},
                   .is_ready = text_of(ready, {"status"}) == "True",
                   .is_open = may_run_on({}, object),
                   .is_cordoned = part_of(object, {"spec", "unschedulable"}) == true,
                   .is_paused = is_paused(object),
                   .ready_changed = time_in(ready, {"lastTransitionTime"}),
                   .power_mark = text_of(object, {"metadata", "annotations", power_annotation}),
                   .resource_version = text_of(object, {"metadata", "resourceVersion"}),
                   .labels = part_of(object, {"metadata", "labels"})};
  for (const char* role : {"node-role.kubernetes.io/control-plane",
                           "node-role.kubernetes.io/master", "node-role.kubernetes.io/etcd"}) {
    if (node.labels.contains(role)) {
      node.reasons_to_keep_on.insert("it runs the control plane");
    }
  }
  if (node.is_cordoned && node.power_mark.empty()) {
    node.reasons_to_keep_on.insert("it is cordoned");
  }
  return node;
}

ClusterPod pod_from(const Json& object) {
  const Json owner = controller_of(object);
  const Json ready = condition_of(object, "Ready");
  const std::string kind = text_of(owner, {"kind"});
  ClusterPod pod{.kubernetes_namespace = namespace_of(object),
                 .name = name_of(object),
                 .uid = text_of(object, {"metadata", "uid"}),
                 .node = text_of(object, {"spec", "nodeName"}),
                 .is_per_node = kind == "DaemonSet" || kind == "Node",
                 .is_ready = text_of(ready, {"status"}) == "True",
                 .is_ending = part_of(object, "metadata").contains("deletionTimestamp"),
                 .created = time_in(object, {"metadata", "creationTimestamp"}),
                 .requests = {.pods = 1},
                 .labels = part_of(object, {"metadata", "labels"})};
  // A Deployment names each ReplicaSet after itself and the hash in its pods' labels.
  pod.template_hash = text_of(pod.labels, {"pod-template-hash"});
  const std::string hash = '-' + pod.template_hash;
  if (const std::string set = text_of(owner, {"name"});
      kind == "ReplicaSet" && set.ends_with(hash)) {
    pod.deployment = set.substr(0, set.size() - hash.size());
    pod.owner = pod.kubernetes_namespace + '/' + pod.deployment;
  }
  for (const ClusterContainer& container : containers_of(part_of(object, "spec"))) {
    pod.requests += {.cpu = container.cpu_request.value_or(0), .memory = container.memory};
  }
  const UnixTime started = time_in(object, {"status", "startTime"});
  if (const UnixTime since = time_in(ready, {"lastTransitionTime"});
      started > 0 && since > 0 && pod.is_ready) {
    pod.startup_s = since - started;
  }
  for (const Json& volume : part_of(object, {"spec", "volumes"})) {
    if (const std::string claim = text_of(volume, {"persistentVolumeClaim", "claimName"});
        !claim.empty()) {
      pod.claims.push_back(pod.kubernetes_namespace + '/' + claim);
    }
  }
  pod.why_it_cannot_move = why_it_cannot_move(object, pod);
  return pod;
}

ClusterVolume volume_from(const Json& object) {
  const Json& spec = part_of(object, "spec");
  return {.name = name_of(object),
          .claim = fmt::format("{}/{}", text_of(spec, {"claimRef", "namespace"}),
                               text_of(spec, {"claimRef", "name"})),
          .is_on_a_disk_of_a_node = spec.contains("local") || spec.contains("hostPath"),
          .node_selector = part_of(spec, {"nodeAffinity", "required"})};
}

ClusterBudget budget_from(const Json& object) {
  return {.kubernetes_namespace = namespace_of(object),
          .name = name_of(object),
          .allows_an_eviction = part_of(object, {"status", "disruptionsAllowed"}) != 0,
          .spec = part_of(object, "spec")};
}

}  // namespace edgewise
