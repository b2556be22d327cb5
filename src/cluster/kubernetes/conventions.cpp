#include "cluster/kubernetes/conventions.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "model/units.h"

namespace edgewise {
namespace {

std::optional<std::int64_t> whole_number_in(const Json& value) {
  const std::string text = text_of(value, {});
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(number)
                                                                  : std::nullopt;
}

bool meets(const Json& requirement, const Json& labels) {
  const std::string operation = text_of(requirement, {"operator"});
  const Json& value = part_of(labels, text_of(requirement, {"key"}).c_str());
  const Json& values = part_of(requirement, "values");
  if (operation == "Exists" || operation == "DoesNotExist") {
    return value.is_null() == (operation == "DoesNotExist");
  }
  if (operation == "Gt" || operation == "Lt") {
    const auto own = whole_number_in(value);
    const auto limit = values.empty() ? std::nullopt : whole_number_in(values[0]);
    return own && limit && (operation == "Gt" ? own > limit : own < limit);
  }
  return (std::ranges::find(values, value) != values.end()) == (operation == "In");
}

bool meets_all(const Json& requirements, const Json& labels) {
  return std::ranges::all_of(requirements,
                             [&](const Json& requirement) { return meets(requirement, labels); });
}

}  // namespace

std::string name_of(const Json& object) {
  return text_of(object, {"metadata", "name"});
}

std::string namespace_of(const Json& object) {
  return text_of(object, {"metadata", "namespace"});
}

std::string full_name_of(const Json& object) {
  return namespace_of(object) + '/' + name_of(object);
}

std::string annotation_of(const Json& object, const char* key) {
  return text_of(object, {"metadata", "annotations", key});
}

std::string label_of(const Json& object, const char* key) {
  return text_of(object, {"metadata", "labels", key});
}

const Json& controller_of(const Json& object) {
  static const Json none;
  for (const Json& owner : part_of(object, {"metadata", "ownerReferences"})) {
    if (part_of(owner, "controller") == true) {
      return owner;
    }
  }
  return none;
}

std::optional<std::int64_t> amount_of(const Json& resources, const char* name, double units) {
  const Json& amount = part_of(resources, name);
  if (amount.is_null()) {
    return std::nullopt;
  }
  return parse_amount(amount.is_string() ? amount.get<std::string>() : amount.dump(), units);
}

int pods_in(const Json& amount, int whole, bool rounds_up) {
  if (!amount.is_string()) {
    return amount.get<int>();
  }
  const double pods = parse_share(amount.get<std::string>()) * whole;
  return static_cast<int>(std::min(1e9, rounds_up ? std::ceil(pods - 1e-9) : pods + 1e-9));
}

bool has_labels(const Json& wanted, const Json& labels) {
  for (auto label = wanted.begin(); label != wanted.end(); ++label) {
    if (part_of(labels, label.key().c_str()) != *label) {
      return false;
    }
  }
  return true;
}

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

bool tolerates(const Json& tolerations, const Json& taint) {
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

bool tolerates_a_cordon(const Json& tolerations) {
  static const Json cordon = {{"key", "node.kubernetes.io/unschedulable"},
                              {"effect", "NoSchedule"}};
  return tolerates(tolerations, cordon);
}

}  // namespace edgewise
