#include "survey/inventory.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "cluster/keep_on.h"
#include "cluster/objects.h"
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
};

ByNamespace by_namespace(const Json& items) {
  ByNamespace lists;
  for (const Json& item : items) {
    lists[namespace_of(item)].push_back(item);
  }
  return lists;
}

ClusterHpa hpa_from(const Json& object) {
  const Json& spec = part_of(object, "spec");
  ClusterHpa hpa{.name = name_of(object),
                 .min_replicas = std::max(1, spec.value("minReplicas", 1)),
                 .max_replicas = spec.value("maxReplicas", 1)};
  for (const Json& metric : part_of(spec, "metrics")) {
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
    hpa.cpu_average = amount_of(part_of(resource, "target"), "averageValue", 1e3);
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
        deployment.is_one_a_node || selects(part_of(term, "labelSelector"), labels);
  }
  deployment.spreads =
      deployment.is_one_a_node || !part_of(pod_spec, "topologySpreadConstraints").empty();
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
  const Json& pod_spec = part_of(pod_template, "spec");
  const Json& labels = part_of(pod_template, {"metadata", "labels"});
  // A running pod also has what admission added: a mesh's sidecar, a LimitRange's requests.
  ClusterDeployment deployment{
      .kubernetes_namespace = namespace_of(object),
      .name = name_of(object),
      .replicas = object.at("spec").value("replicas", 1),
      .containers = containers_of(running_pod ? part_of(*running_pod, "spec") : pod_spec)};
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

template <typename Digest>
std::vector<Digest> digests_of(const Json& items, Digest (*digest)(const Json&)) {
  std::vector<Digest> digests;
  std::ranges::transform(items, std::back_inserter(digests), digest);
  return digests;
}

template <typename Digest>
Views<Digest> views_of(const std::vector<Digest>& digests) {
  Views<Digest> views(digests.size());
  std::ranges::transform(digests, views.begin(), [](const Digest& one) { return &one; });
  return views;
}

Inventory inventory_from(Kubernetes& kubernetes) {
  const Json budgets = kubernetes.list("/apis/policy/v1/poddisruptionbudgets");
  ClusterLists lists{
      .nodes = kubernetes.list("/api/v1/nodes"),
      .hpas = by_namespace(kubernetes.list("/apis/autoscaling/v2/horizontalpodautoscalers")),
      .budgets = by_namespace(budgets),
      .services = by_namespace(kubernetes.list("/api/v1/services"))};
  Inventory inventory{.nodes = digests_of(lists.nodes, node_from)};
  const Json pods = kubernetes.list("/api/v1/pods");
  std::map<std::pair<std::string, std::string>, const Json*> newest_pods;
  for (const Json& object : pods) {
    const ClusterPod pod = pod_from(object);
    const std::string phase = text_of(object, {"status", "phase"});
    const auto node = std::ranges::find(inventory.nodes, pod.node, &ClusterNode::name);
    if (node == inventory.nodes.end() || phase == "Succeeded" || phase == "Failed") {
      continue;
    }
    const Json*& newest = newest_pods[{pod.kubernetes_namespace, pod.deployment}];
    const auto created = [](const Json& one) {
      return text_of(one, {"metadata", "creationTimestamp"});
    };
    newest = !newest || created(object) > created(*newest) ? &object : newest;
    inventory.pods.push_back(pod);
  }
  auto reasons = reasons_to_keep_on(
      views_of(inventory.nodes), views_of(inventory.pods),
      views_of(digests_of(kubernetes.list("/api/v1/persistentvolumes"), volume_from)),
      views_of(digests_of(budgets, budget_from)));
  for (ClusterNode& node : inventory.nodes) {
    node.reasons_to_keep_on = std::move(reasons[node.name]);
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
