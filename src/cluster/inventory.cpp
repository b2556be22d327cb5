#include "cluster/inventory.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "cluster/objects.h"
#include "formats/timestamps.h"
#include "model/errors.h"

namespace edgewise {
namespace {

// Lists by namespace, so that matching takes time in proportion to what each namespace holds.
using ByNamespace = std::map<std::string, std::vector<Json>>;

struct ClusterLists {
  Json nodes;
  ByNamespace hpas;
  ByNamespace budgets;
  ByNamespace services;
  std::set<std::string> local_claims;  // as NAMESPACE/NAME
};

std::string name_of(const Json& object) {
  return text_of(object, {"metadata", "name"});
}

std::string namespace_of(const Json& object) {
  return text_of(object, {"metadata", "namespace"});
}

ByNamespace by_namespace(const Json& items) {
  ByNamespace lists;
  for (const Json& item : items) {
    lists[namespace_of(item)].push_back(item);
  }
  return lists;
}

std::optional<std::int64_t> amount_of(const Json& resources, const char* name, double times = 1) {
  const std::string text = text_of(resources, {name});
  return text.empty() ? std::nullopt : std::optional(std::llround(parse_quantity(text) * times));
}

Json condition_of(const Json& object, const char* type) {
  for (const Json& condition : part_of(object, {"status", "conditions"})) {
    if (text_of(condition, {"type"}) == type) {
      return condition;
    }
  }
  return {};
}

// Those that run for the pod's whole life, sidecars among the init containers included.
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
  ClusterNode node{.name = name_of(object),
                   .allocatable = {.cpu = amount_of(allocatable, "cpu", 1e3).value_or(0),
                                   .memory = amount_of(allocatable, "memory").value_or(0),
                                   .pods = amount_of(allocatable, "pods").value_or(110)},
                   .is_ready = text_of(condition_of(object, "Ready"), {"status"}) == "True",
                   .is_open = may_run_on({}, object)};
  for (const char* role : {"node-role.kubernetes.io/control-plane",
                           "node-role.kubernetes.io/master", "node-role.kubernetes.io/etcd"}) {
    if (part_of(object, {"metadata", "labels"}).contains(role)) {
      node.reasons_to_keep_on.insert("it runs the control plane");
    }
  }
  if (part_of(object, {"spec", "unschedulable"}) == true) {
    node.reasons_to_keep_on.insert("it is cordoned");
  }
  return node;
}

// A volume on a node's own disk keeps that node on, whether or not a pod has it mounted.
void note_local_volume(const Json& volume, ClusterLists& lists, std::vector<ClusterNode>& nodes) {
  const Json& spec = part_of(volume, {"spec"});
  const Json& required = part_of(spec, {"nodeAffinity", "required"});
  const Json placed = {
      {"affinity",
       {{"nodeAffinity", {{"requiredDuringSchedulingIgnoredDuringExecution", required}}}}},
      {"tolerations", Json::array({{{"operator", "Exists"}}})}};
  std::vector<ClusterNode*> holders;
  for (std::size_t node = 0; node < nodes.size() && !required.is_null(); ++node) {
    if (may_run_on(placed, lists.nodes[node])) {
      holders.push_back(&nodes[node]);
    }
  }
  const std::string claim = fmt::format("{}/{}", text_of(spec, {"claimRef", "namespace"}),
                                        text_of(spec, {"claimRef", "name"}));
  if (holders.size() == 1) {
    holders.front()->reasons_to_keep_on.insert("it has the local volume " + name_of(volume));
  } else if (spec.contains("local") || spec.contains("hostPath")) {
    lists.local_claims.insert(claim);
  }
}

Json controller_of(const Json& object) {
  for (const Json& owner : part_of(object, {"metadata", "ownerReferences"})) {
    if (part_of(owner, {"controller"}) == true) {
      return owner;
    }
  }
  return {};
}

ClusterPod pod_from(const Json& object) {
  const Json owner = controller_of(object);
  const std::string kind = text_of(owner, {"kind"});
  ClusterPod pod{.kubernetes_namespace = namespace_of(object),
                 .name = name_of(object),
                 .node = text_of(object, {"spec", "nodeName"}),
                 .is_per_node = kind == "DaemonSet" || kind == "Node",
                 .requests = {.pods = 1}};
  // A Deployment names each ReplicaSet after itself and the hash in its pods' labels.
  const std::string hash = '-' + text_of(object, {"metadata", "labels", "pod-template-hash"});
  if (const std::string set = text_of(owner, {"name"});
      kind == "ReplicaSet" && set.ends_with(hash)) {
    pod.deployment = set.substr(0, set.size() - hash.size());
  }
  for (const ClusterContainer& container : containers_of(part_of(object, {"spec"}))) {
    pod.requests += {.cpu = container.cpu_request.value_or(0), .memory = container.memory};
  }
  const std::string started = text_of(object, {"status", "startTime"});
  const Json ready = condition_of(object, "Ready");
  if (const std::string since = text_of(ready, {"lastTransitionTime"});
      !started.empty() && !since.empty() && text_of(ready, {"status"}) == "True") {
    pod.startup_s = parse_timestamp(since, "UTC") - parse_timestamp(started, "UTC");
  }
  return pod;
}

std::optional<std::string> why_it_holds_its_node(const Json& object, const ClusterPod& pod,
                                                 ClusterLists& lists) {
  const std::string name = fmt::format("{}/{}", pod.kubernetes_namespace, pod.name);
  const Json& labels = part_of(object, {"metadata", "labels"});
  if (pod.is_per_node) {
    return std::nullopt;
  }
  if (controller_of(object).is_null()) {
    return "no controller would replace the pod " + name;
  }
  if (text_of(labels, {"app.kubernetes.io/name"}) == "edgewise") {
    return "it runs edgewise itself";
  }
  for (const Json& volume : part_of(object, {"spec", "volumes"})) {
    const std::string claim = text_of(volume, {"persistentVolumeClaim", "claimName"});
    if (volume.contains("hostPath") ||
        lists.local_claims.contains(pod.kubernetes_namespace + '/' + claim)) {
      return fmt::format("the pod {} has a local volume", name);
    }
  }
  // A Deployment's pod can be replaced before it is evicted; another's cannot.
  for (const Json& budget : lists.budgets[pod.kubernetes_namespace]) {
    if (pod.deployment.empty() && part_of(budget, {"status", "disruptionsAllowed"}) == 0 &&
        selects(part_of(budget, {"spec", "selector"}), labels)) {
      return fmt::format("the budget {} allows no eviction of {}", name_of(budget), name);
    }
  }
  return std::nullopt;
}

ClusterHpa hpa_from(const Json& object) {
  const Json& spec = part_of(object, {"spec"});
  ClusterHpa hpa{.name = name_of(object),
                 .min_replicas = std::max(1, spec.value("minReplicas", 1)),
                 .max_replicas = spec.value("maxReplicas", 1)};
  for (const Json& metric : part_of(spec, {"metrics"})) {
    const Json& resource =
        part_of(metric, {metric.contains("resource") ? "resource" : "containerResource"});
    if (text_of(resource, {"name"}) != "cpu") {
      hpa.has_other_metrics = true;
      continue;
    }
    if (const Json& percent = part_of(resource, {"target", "averageUtilization"});
        !percent.is_null()) {
      hpa.cpu_percent = percent.get<int>();
    }
    hpa.cpu_average = amount_of(part_of(resource, {"target"}), "averageValue", 1e3);
    hpa.container = text_of(resource, {"container"});
  }
  if (spec.contains("behavior")) {
    hpa.behavior = behavior_to_json(behavior_from_json(spec["behavior"])).dump();
  }
  return hpa;
}

// A percentage is of the fewest replicas that the Deployment runs.
int least_available(const Json& budget_spec, int replicas) {
  const auto pods = [&](const Json& amount) {
    return amount.is_string() ? static_cast<int>(std::ceil(
                                    parse_share(amount.get<std::string>()) * replicas - 1e-9))
                              : amount.get<int>();
  };
  if (budget_spec.contains("maxUnavailable")) {
    return std::max(0, replicas - pods(budget_spec["maxUnavailable"]));
  }
  return budget_spec.contains("minAvailable") ? pods(budget_spec["minAvailable"]) : 0;
}

void read_spreading(const Json& pod_spec, const Json& labels, ClusterDeployment& deployment) {
  for (const Json& term : part_of(pod_spec, {"affinity", "podAntiAffinity",
                                             "requiredDuringSchedulingIgnoredDuringExecution"})) {
    deployment.is_one_a_node =
        deployment.is_one_a_node || selects(part_of(term, {"labelSelector"}), labels);
  }
  deployment.spreads =
      deployment.is_one_a_node || !part_of(pod_spec, {"topologySpreadConstraints"}).empty();
}

void put_main_container_first(const Json& pod_template, ClusterDeployment& deployment) {
  const std::string by_default =
      text_of(pod_template, {"metadata", "annotations", "kubectl.kubernetes.io/default-container"});
  // The HPA's choice, then kubectl's, then the first that requests CPU.
  std::ranges::stable_sort(
      deployment.containers, std::greater{}, [&](const ClusterContainer& container) {
        return std::tuple(deployment.hpa && container.name == deployment.hpa->container,
                          container.name == by_default, container.cpu_request.has_value());
      });
}

ClusterDeployment deployment_from(const Json& object, const Json* running_pod,
                                  ClusterLists& lists) {
  const Json& pod_template = part_of(object, {"spec", "template"});
  const Json& pod_spec = part_of(pod_template, {"spec"});
  const Json& labels = part_of(pod_template, {"metadata", "labels"});
  // A running pod also has what admission added: a mesh's sidecar, a LimitRange's requests.
  ClusterDeployment deployment{
      .kubernetes_namespace = namespace_of(object),
      .name = name_of(object),
      .replicas = object.at("spec").value("replicas", 1),
      .containers = containers_of(running_pod ? part_of(*running_pod, {"spec"}) : pod_spec)};
  for (const Json& hpa : lists.hpas[deployment.kubernetes_namespace]) {
    const Json& target = part_of(hpa, {"spec", "scaleTargetRef"});
    if (text_of(target, {"kind"}) == "Deployment" && text_of(target, {"name"}) == deployment.name) {
      deployment.hpa = hpa_from(hpa);
    }
  }
  for (const Json& budget : lists.budgets[deployment.kubernetes_namespace]) {
    if (selects(part_of(budget, {"spec", "selector"}), labels)) {
      deployment.budget = name_of(budget);
      deployment.min_available = least_available(
          budget["spec"], deployment.hpa ? deployment.hpa->min_replicas : deployment.replicas);
    }
  }
  for (const Json& service : lists.services[deployment.kubernetes_namespace]) {
    const Json& selector = part_of(service, {"spec", "selector"});
    if (!selector.empty() && selects({{"matchLabels", selector}}, labels)) {
      deployment.services.push_back(name_of(service));
    }
  }
  for (const Json& node : lists.nodes) {
    if (may_run_on(pod_spec, node)) {
      deployment.nodes.insert(name_of(node));
    }
  }
  read_spreading(pod_spec, labels, deployment);
  put_main_container_first(pod_template, deployment);
  return deployment;
}

Inventory inventory_from(Kubernetes& kubernetes) {
  ClusterLists lists{
      .nodes = kubernetes.list("/api/v1/nodes"),
      .hpas = by_namespace(kubernetes.list("/apis/autoscaling/v2/horizontalpodautoscalers")),
      .budgets = by_namespace(kubernetes.list("/apis/policy/v1/poddisruptionbudgets")),
      .services = by_namespace(kubernetes.list("/api/v1/services"))};
  Inventory inventory;
  for (const Json& node : lists.nodes) {
    inventory.nodes.push_back(node_from(node));
  }
  for (const Json& volume : kubernetes.list("/api/v1/persistentvolumes")) {
    note_local_volume(volume, lists, inventory.nodes);
  }
  const Json pods = kubernetes.list("/api/v1/pods");
  std::map<std::pair<std::string, std::string>, const Json*> newest_pods;
  for (const Json& object : pods) {
    const ClusterPod pod = pod_from(object);
    const std::string phase = text_of(object, {"status", "phase"});
    const auto node = std::ranges::find(inventory.nodes, pod.node, &ClusterNode::name);
    if (node == inventory.nodes.end() || phase == "Succeeded" || phase == "Failed") {
      continue;
    }
    if (const auto reason = why_it_holds_its_node(object, pod, lists)) {
      node->reasons_to_keep_on.insert(*reason);
    }
    const Json*& newest = newest_pods[{pod.kubernetes_namespace, pod.deployment}];
    const auto created = [](const Json& one) {
      return text_of(one, {"metadata", "creationTimestamp"});
    };
    newest = !newest || created(object) > created(*newest) ? &object : newest;
    inventory.pods.push_back(pod);
  }
  for (const Json& object : kubernetes.list("/apis/apps/v1/deployments")) {
    inventory.deployments.push_back(
        deployment_from(object, newest_pods[{namespace_of(object), name_of(object)}], lists));
  }
  std::erase_if(inventory.deployments,
                [](const ClusterDeployment& one) { return one.containers.empty(); });
  return inventory;
}

}  // namespace

Inventory take_inventory(Kubernetes& kubernetes) try {
  return inventory_from(kubernetes);
} catch (const ValueError& error) {
  throw InputError(fmt::format("an object of the cluster cannot be used: {}", error.what()));
}

}  // namespace edgewise
