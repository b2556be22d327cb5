#include "cluster/objects.h"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace edgewise {
namespace {

bool meets(const Json& requirement, const Json& labels) {
  const std::string operation = text_of(requirement, {"operator"});
  const Json& value = part_of(labels, text_of(requirement, {"key"}).c_str());
  const Json& values = part_of(requirement, "values");
  if (operation == "Exists" || operation == "DoesNotExist") {
    return value.is_null() == (operation == "DoesNotExist");
  }
  if (operation == "Gt" || operation == "Lt") {
    const auto number = [](const Json& text) { return std::atoll(text_of(text, {}).c_str()); };
    return !value.is_null() && !values.empty() &&
           (operation == "Gt" ? number(value) > number(values[0])
                              : number(value) < number(values[0]));
  }
  return (std::ranges::find(values, value) != values.end()) == (operation == "In");
}

bool meets_all(const Json& requirements, const Json& labels) {
  return std::ranges::all_of(requirements,
                             [&](const Json& requirement) { return meets(requirement, labels); });
}

bool has_labels(const Json& wanted, const Json& labels) {
  for (auto label = wanted.begin(); label != wanted.end(); ++label) {
    if (part_of(labels, label.key().c_str()) != *label) {
      return false;
    }
  }
  return true;
}

bool tolerates(const Json& pod_spec, const Json& taint) {
  const Json& tolerations = part_of(pod_spec, "tolerations");
  return text_of(taint, {"effect"}) == "PreferNoSchedule" ||
         std::ranges::any_of(tolerations, [&](const Json& toleration) {
           const auto is_same = [&](const char* key) {
             return text_of(toleration, {key}) == text_of(taint, {key});
           };
           const auto is_any = [&](const char* key) { return text_of(toleration, {key}).empty(); };
           return (is_any("effect") || is_same("effect")) && (is_any("key") || is_same("key")) &&
                  (text_of(toleration, {"operator"}) == "Exists" || is_same("value"));
         });
}

}  // namespace

bool selects(const Json& label_selector, const Json& labels) {
  return !label_selector.is_null() && has_labels(part_of(label_selector, "matchLabels"), labels) &&
         meets_all(part_of(label_selector, "matchExpressions"), labels);
}

bool selects_node(const Json& node_selector, const std::string& name, const Json& labels) {
  return std::ranges::any_of(part_of(node_selector, "nodeSelectorTerms"), [&](const Json& term) {
    return !term.empty() && meets_all(part_of(term, "matchExpressions"), labels) &&
           meets_all(part_of(term, "matchFields"), {{"metadata.name", name}});
  });
}

bool may_run_on(const Json& pod_spec, const Json& node) {
  const std::string name = text_of(node, {"metadata", "name"});
  if (const std::string pinned = text_of(pod_spec, {"nodeName"}); !pinned.empty()) {
    return pinned == name;
  }
  const Json& labels = part_of(node, {"metadata", "labels"});
  const Json& taints = part_of(node, {"spec", "taints"});
  const Json& required = part_of(
      pod_spec, {"affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution"});
  return part_of(node, {"spec", "unschedulable"}) != true &&
         has_labels(part_of(pod_spec, "nodeSelector"), labels) &&
         (required.is_null() || selects_node(required, name, labels)) &&
         std::ranges::all_of(taints, [&](const Json& taint) { return tolerates(pod_spec, taint); });
}

}  // namespace edgewise
