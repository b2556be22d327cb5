#include "cluster/kubernetes/core_objects.h"

#include <fmt/format.h>

#include <boost/algorithm/string/finder.hpp>
#include <boost/algorithm/string/iter_find.hpp>
#include <boost/algorithm/string/trim.hpp>

#include "cluster/kubernetes/pod_requests.h"
#include "io/text_table.h"
#include "io/timestamps.h"
#include "model/power_mark.h"

namespace edgewise {
namespace {

constexpr const char* required = "requiredDuringSchedulingIgnoredDuringExecution";
constexpr const char* do_not_disrupt = "karpenter.sh/do-not-disrupt";

Json condition_of(const Json& object, const char* type) {
  for (const Json& condition : part_of(object, {"status", "conditions"})) {
    if (text_of(condition, {"type"}) == type) {
      return condition;
    }
  }
  return {};
}

UnixTime time_in(const Json& object, std::initializer_list<const char*> keys) {
  const std::string text = text_of(object, keys);
  return text.empty() ? 0 : parse_timestamp(text, "UTC");
}

std::vector<std::string> parts_of(const std::string& text, const char* separator) {
  std::vector<std::string> parts;
  boost::iter_split(parts, text, boost::first_finder(separator));
  std::ranges::for_each(parts, [](std::string& part) { boost::trim(part); });
  return parts;
}

// Karpenter's annotation may hold a duration. Such a mark is treated as one that never expires.
bool is_marked(const Json& object, const char* annotation) {
  const std::string value = annotation_of(object, annotation);
  return !value.empty() && value != "false";
}

// A stage that only a later release knows counts as one that keeps the node cordoned.
bool mark_keeps_cordoned(const std::string& power_mark) {
  const std::string name = text_of(Json::parse(power_mark, nullptr, false), {"stage"});
  const std::vector<std::string_view> names = stage_names();
  const auto stage = static_cast<PowerMark::Stage>(std::ranges::find(names, name) - names.begin());
  return !name.empty() && PowerMark{.stage = stage}.keeps_cordoned();
}

bool comes_with_being_off(const Json& taint) {
  static const std::set<std::string> keys{
      "node.kubernetes.io/unreachable", "node.kubernetes.io/not-ready",
      "node.kubernetes.io/network-unavailable", "node.cloudprovider.kubernetes.io/shutdown",
      "node.cilium.io/agent-not-ready"};
  return keys.contains(text_of(taint, {"key"}));
}

void add_reasons_to_keep_on(const Json& object, ClusterNode& node) {
  for (const char* role : {"node-role.kubernetes.io/control-plane",
                           "node-role.kubernetes.io/master", "node-role.kubernetes.io/etcd"}) {
    if (node.labels.contains(role)) {
      node.reasons_to_keep_on.insert("it runs the control plane");
    }
  }
  for (const char* opt_out : {"cluster-autoscaler.kubernetes.io/scale-down-disabled",
                              do_not_disrupt, "karpenter.sh/do-not-consolidate"}) {
    if (is_marked(object, opt_out)) {
      node.reasons_to_keep_on.insert(fmt::format("it is marked {}", opt_out));
    }
  }
  if (node.is_cordoned && !node.is_cordoned_by_edgewise) {
    node.reasons_to_keep_on.insert("it is cordoned");
  }
}

// A Deployment or a Rollout names each ReplicaSet after itself and the hash in its pods' labels.
void read_owner(const Json& object, ClusterPod& pod) {
  const Json& owner = controller_of(object);
  const std::string name = text_of(owner, {"name"});
  pod.owner_kind = text_of(owner, {"kind"});
  pod.owner = owner.is_null()
                  ? ""
                  : fmt::format("{}/{}/{}", pod.kubernetes_namespace, pod.owner_kind, name);
  for (const auto& [kind, label] :
       {std::pair{"Rollout", "rollouts-pod-template-hash"}, {"Deployment", "pod-template-hash"}}) {
    const std::string hash = label_of(object, label);
    if (pod.owner_kind == "ReplicaSet" && !hash.empty() && name.ends_with('-' + hash)) {
      pod.owner_kind = kind;
      pod.owner = pod.kubernetes_namespace + '/' + name.substr(0, name.size() - hash.size() - 1);
      pod.template_hash = hash;
    }
  }
  pod.is_per_node = pod.owner_kind == "DaemonSet" || pod.owner_kind == "Node";
  const std::string restarts = text_of(object, {"spec", "restartPolicy"});
  pod.runs_to_completion = pod.owner_kind == "Job" ||
                           (!owner.is_null() && (restarts == "Never" || restarts == "OnFailure"));
}

// Gives the name of a hostPath volume that would be left behind, or nothing.
std::string read_volumes(const Json& object, ClusterPod& pod) {
  const std::vector<std::string> expendable = parts_of(
      annotation_of(object, "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes"), ",");
  std::string host_path;
  for (const Json& volume : part_of(object, {"spec", "volumes"})) {
    const std::string name = text_of(volume, {"name"});
    if (volume.contains("persistentVolumeClaim")) {
      pod.claims.push_back(pod.kubernetes_namespace + '/' +
                           text_of(volume, {"persistentVolumeClaim", "claimName"}));
    } else if (pod.is_safe_to_evict || std::ranges::find(expendable, name) != expendable.end()) {
      continue;
    } else if (volume.contains("hostPath")) {
      host_path = name;
    } else if (volume.contains("ephemeral") ||
               (volume.contains("emptyDir") && text_of(volume, {"emptyDir", "medium"}).empty())) {
      pod.empty_dirs.push_back(name);
    }
  }
  return host_path;
}

// edgewise does not read Namespace objects, so the only label that it knows of one is its name.
bool selects_namespaces_by_label(const Json& term) {
  const Json& selector = part_of(term, "namespaceSelector");
  const char* name_label = "kubernetes.io/metadata.name";
  const Json& labels = part_of(selector, "matchLabels");
  return labels.size() > labels.count(name_label) ||
         std::ranges::any_of(part_of(selector, "matchExpressions"), [&](const Json& requirement) {
           return part_of(requirement, "key") != name_label;
         });
}

std::string unmodelled_rule(const Json& spec) {
  if (const std::string name = text_of(spec, {"schedulerName"});
      !name.empty() && name != "default-scheduler") {
    return "the scheduler " + name;
  }
  for (const char* key : {"resourceClaims", "workloadRef", "schedulingGroup"}) {
    if (!part_of(spec, key).empty()) {
      return key;
    }
  }
  for (const char* kind : {"podAffinity", "podAntiAffinity"}) {
    if (std::ranges::any_of(part_of(spec, {"affinity", kind, required}),
                            selects_namespaces_by_label)) {
      return fmt::format("a {} with a namespaceSelector", kind);
    }
  }
  for (const Json& volume : part_of(spec, "volumes")) {
    for (const char* disk :
         {"gcePersistentDisk", "awsElasticBlockStore", "azureDisk", "iscsi", "rbd", "fc"}) {
      if (volume.contains(disk)) {
        return fmt::format("an inline {} volume", disk);
      }
    }
  }
  return "";
}

std::string why_it_cannot_move(const Json& object, const ClusterPod& pod,
                               const std::string& host_path) {
  for (const char* opt_out : {do_not_disrupt, "karpenter.sh/do-not-evict"}) {
    if (is_marked(object, opt_out) && !pod.is_ending) {
      return fmt::format("the pod {} is marked {}", pod.full_name(), opt_out);
    }
  }
  if (pod.is_per_node) {
    return "";
  }
  if (pod.owner_kind.empty()) {
    return "no controller would replace the pod " + pod.full_name();
  }
  if (const std::string mark = annotation_of(object, safe_to_evict_annotation);
      mark == "false" || mark == "on-completion") {
    return fmt::format("the pod {} is marked as not safe to evict", pod.full_name());
  }
  if (!host_path.empty()) {
    return fmt::format("the pod {} has a local volume, the hostPath {}", pod.full_name(),
                       host_path);
  }
  if (!pod.unmodelled_rule.empty()) {
    return fmt::format("the pod {} has a rule that is not modelled: {}", pod.full_name(),
                       pod.unmodelled_rule);
  }
  if (tolerates_a_cordon(part_of(pod.rules, "tolerations"))) {
    return fmt::format("the pod {} tolerates a cordon, so it would come back", pod.full_name());
  }
  return "";
}

// Whether a pod waits for something other than room on a node. The scheduler reports a missing,
// unbound or deleted claim only in its message. While a volume is being provisioned for a pod that
// does fit, it reports nothing.
bool is_gated(const Json& pod) {
  const Json condition = condition_of(pod, "PodScheduled");
  const auto is_a_claim = [](const Json& volume) {
    return volume.contains("persistentVolumeClaim") || volume.contains("ephemeral");
  };
  if (part_of(condition, "reason") != "Unschedulable") {
    return !part_of(pod, {"spec", "schedulingGates"}).empty() ||
           std::ranges::any_of(part_of(pod, {"spec", "volumes"}), is_a_claim);
  }
  const std::string message = text_of(condition, {"message"});
  return std::ranges::any_of(
      std::array{"unbound immediate PersistentVolumeClaims", "persistentvolumeclaim \"",
                 "waiting for ephemeral volume controller"},
      [&](const char* words) { return message.find(words) != std::string::npos; });
}

Json host_ports_of(const Json& pod_spec) {
  Json ports = Json::array();
  for (const Json* container : long_running_containers(pod_spec)) {
    for (const Json& port : part_of(*container, "ports")) {
      const bool is_on_the_host = part_of(pod_spec, "hostNetwork") == true;
      const Json& number = part_of(port, is_on_the_host ? "containerPort" : "hostPort");
      const std::string protocol = text_of(port, {"protocol"});
      const std::string address = text_of(port, {"hostIP"});
      if (number > 0) {
        ports.push_back({{"port", number},
                         {"protocol", protocol.empty() ? "TCP" : protocol},
                         {"address", address == "0.0.0.0" ? "" : address}});
      }
    }
  }
  return ports;
}

// The parts of a pod's spec that the scheduler's filters read, other than resources and volumes.
Json scheduling_rules(const Json& pod_spec) {
  Json rules = Json::object();
  const auto add = [&](const char* key, const Json& value) {
    if (!value.empty()) {
      rules[key] = value;
    }
  };
  add("nodeSelector", part_of(pod_spec, "nodeSelector"));
  add("tolerations", part_of(pod_spec, "tolerations"));
  for (const char* kind : {"nodeAffinity", "podAffinity", "podAntiAffinity"}) {
    add(kind, part_of(pod_spec, {"affinity", kind, required}));
  }
  for (const Json& constraint : part_of(pod_spec, "topologySpreadConstraints")) {
    if (part_of(constraint, "whenUnsatisfiable") == "DoNotSchedule") {
      rules["spread"].push_back(constraint);
    }
  }
  add("hostPorts", host_ports_of(pod_spec));
  return rules;
}

// A label such as topology.kubernetes.io/zone: a__b says where a volume can be attached. A node
// with no such label may have it too.
void add_zone_selectors(const Json& object, ClusterVolume& volume) {
  for (const char* key : {"topology.kubernetes.io/zone", "topology.kubernetes.io/region"}) {
    if (const std::string zones = label_of(object, key); !zones.empty()) {
      const auto term = [](const Json& requirement) {
        return Json{{"matchExpressions", Json::array({requirement})}};
      };
      volume.node_selectors.push_back(
          {{"nodeSelectorTerms",
            {term({{"key", key}, {"operator", "In"}, {"values", parts_of(zones, "__")}}),
             term({{"key", key}, {"operator", "DoesNotExist"}})}}});
    }
  }
}

}  // namespace

bool is_paused(const Json& object) {
  const Json& pause = part_of(object, {"metadata", "annotations", pause_annotation});
  return !pause.is_null() && pause != "false";
}

std::string why_not_understood(const std::exception& error) {
  return fmt::format("cannot be understood ({})", on_one_line(error.what()));
}

ClusterNode node_from(const Json& object) {
  const Json ready = condition_of(object, "Ready");
  ClusterNode node{.name = name_of(object),
                   .is_ready = text_of(ready, {"status"}) == "True",
                   .is_cordoned = part_of(object, {"spec", "unschedulable"}) == true,
                   .is_paused = is_paused(object),
                   .power_mark = annotation_of(object, power_annotation),
                   .wake_test = annotation_of(object, wake_test_annotation),
                   .resource_version = text_of(object, {"metadata", "resourceVersion"}),
                   .labels = part_of(object, {"metadata", "labels"})};
  node.is_cordoned_by_edgewise = node.is_cordoned && mark_keeps_cordoned(node.power_mark);
  for (const Json& taint : part_of(object, {"spec", "taints"})) {
    // Kubernetes takes the cordon's taint away a moment after the cordon.
    if (text_of(taint, {"key"}) == "node.kubernetes.io/unschedulable") {
      continue;
    }
    node.is_settling = node.is_settling || comes_with_being_off(taint);
    if (!node.is_cordoned_by_edgewise || !comes_with_being_off(taint)) {
      node.taints.push_back(taint);
    }
  }
  add_reasons_to_keep_on(object, node);
  try {
    node.ready_changed = time_in(ready, {"lastTransitionTime"});
    const Json& allocatable = part_of(object, {"status", "allocatable"});
    node.allocatable = resources_in(allocatable);
    node.allocatable.pods = allocatable.contains("pods") ? node.allocatable.pods : 110;
  } catch (const std::exception& error) {
    node.fault = why_not_understood(error);
    node.reasons_to_keep_on.insert("it " + node.fault);
  }
  return node;
}

ClusterPod pod_from(const Json& object) {
  const Json& spec = part_of(object, "spec");
  const Json ready = condition_of(object, "Ready");
  ClusterPod pod{.kubernetes_namespace = namespace_of(object),
                 .name = name_of(object),
                 .uid = text_of(object, {"metadata", "uid"}),
                 .node = text_of(spec, {"nodeName"}),
                 .is_controller = label_of(object, "app.kubernetes.io/name") == "edgewise",
                 .is_gated = is_gated(object),
                 .is_ready = text_of(ready, {"status"}) == "True",
                 .is_ending = part_of(object, "metadata").contains("deletionTimestamp"),
                 .is_safe_to_evict = annotation_of(object, safe_to_evict_annotation) == "true",
                 .requests = {.pods = 1},
                 .unmodelled_rule = unmodelled_rule(spec),
                 .labels = part_of(object, {"metadata", "labels"}),
                 .rules = scheduling_rules(spec)};
  read_owner(object, pod);
  pod.why_it_cannot_move = why_it_cannot_move(object, pod, read_volumes(object, pod));
  try {
    pod.requests = effective_requests(spec, part_of(object, "status"));
    pod.priority = spec.value("priority", 0);
    pod.created = time_in(object, {"metadata", "creationTimestamp"});
    const UnixTime started = time_in(object, {"status", "startTime"});
    if (const UnixTime since = time_in(ready, {"lastTransitionTime"});
        started > 0 && since > 0 && pod.is_ready) {
      pod.startup_s = since - started;
    }
  } catch (const std::exception& error) {
    pod.fault = why_not_understood(error);
    pod.why_it_cannot_move = fmt::format("the pod {} {}", pod.full_name(), pod.fault);
  }
  pod.rules_hash = std::hash<Json>()({pod.kubernetes_namespace, pod.labels, pod.rules, pod.claims,
                                      pod.requests.extended, pod.is_ending, pod.is_per_node});
  return pod;
}

ClusterVolume volume_from(const Json& object) {
  const Json& spec = part_of(object, "spec");
  const auto has_mode = [&](const char* mode) {
    const Json& modes = part_of(spec, "accessModes");
    return std::ranges::find(modes, Json(mode)) != modes.end();
  };
  ClusterVolume volume{
      .name = name_of(object),
      .claim = fmt::format("{}/{}", text_of(spec, {"claimRef", "namespace"}),
                           text_of(spec, {"claimRef", "name"})),
      .is_on_a_disk_of_a_node = spec.contains("local") || spec.contains("hostPath"),
      .is_shareable =
          has_mode("ReadWriteMany") || (has_mode("ReadOnlyMany") && !has_mode("ReadWriteOnce")),
      .is_for_one_pod = has_mode("ReadWriteOncePod")};
  if (const Json& selector = part_of(spec, {"nodeAffinity", "required"}); !selector.is_null()) {
    volume.node_selectors.push_back(selector);
  }
  add_zone_selectors(object, volume);
  return volume;
}

ClusterBudget budget_from(const Json& object) {
  const Json& status = part_of(object, "status");
  return {.kubernetes_namespace = namespace_of(object),
          .name = name_of(object),
          .allows_an_eviction = part_of(status, "disruptionsAllowed") != 0 ||
                                part_of(status, "currentHealthy") < part_of(status, "expectedPods"),
          .spec = part_of(object, "spec")};
}

}  // namespace edgewise
