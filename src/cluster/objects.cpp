#include "cluster/objects.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "model/errors.h"
#include "model/spelling.h"

namespace edgewise {
namespace {

bool meets(const Json& requirement, const Json& labels) {
  const std::string operation = text_of(requirement, {"operator"});
  const Json& value = part_of(labels, {text_of(requirement, {"key"}).c_str()});
  const Json& values = part_of(requirement, {"values"});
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
    if (part_of(labels, {label.key().c_str()}) != *label) {
      return false;
    }
  }
  return true;
}

bool tolerates(const Json& pod_spec, const Json& taint) {
  const Json& tolerations = part_of(pod_spec, {"tolerations"});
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

const Json& part_of(const Json& object, std::initializer_list<const char*> keys) {
  static const Json nothing;
  const Json* part = &object;
  for (const char* key : keys) {
    const auto found = part->find(key);
    if (found == part->end()) {
      return nothing;
    }
    part = &*found;
  }
  return *part;
}

std::string text_of(const Json& object, std::initializer_list<const char*> keys) {
  const Json& part = part_of(object, keys);
  return part.is_string() ? part.get<std::string>() : "";
}

double parse_quantity(std::string_view text) {
  constexpr auto suffixes = std::to_array<std::pair<std::string_view, double>>({{"", 1},
                                                                                {"n", 1e-9},
                                                                                {"u", 1e-6},
                                                                                {"m", 1e-3},
                                                                                {"k", 1e3},
                                                                                {"M", 1e6},
                                                                                {"G", 1e9},
                                                                                {"T", 1e12},
                                                                                {"P", 1e15},
                                                                                {"Ki", 0x1p10},
                                                                                {"Mi", 0x1p20},
                                                                                {"Gi", 0x1p30},
                                                                                {"Ti", 0x1p40},
                                                                                {"Pi", 0x1p50}});
  const char* const end = text.data() + text.size();
  double number = 0;
  const auto [rest, error] =
      std::from_chars(text.data() + (text.starts_with('+') ? 1 : 0), end, number);
  for (const auto& [suffix, times] : suffixes) {
    if (error == std::errc{} && std::string_view(rest, end) == suffix && number >= 0 &&
        number * times <= 0x1p50) {
      return number * times;
    }
  }
  throw ValueError(fmt::format("'{}' is no quantity that a server could have", excerpt(text)));
}

bool selects(const Json& label_selector, const Json& labels) {
  return !label_selector.is_null() &&
         has_labels(part_of(label_selector, {"matchLabels"}), labels) &&
         meets_all(part_of(label_selector, {"matchExpressions"}), labels);
}

bool selects_node(const Json& node_selector, const std::string& name, const Json& labels) {
  return std::ranges::any_of(part_of(node_selector, {"nodeSelectorTerms"}), [&](const Json& term) {
    return !term.empty() && meets_all(part_of(term, {"matchExpressions"}), labels) &&
           meets_all(part_of(term, {"matchFields"}), {{"metadata.name", name}});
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
         has_labels(part_of(pod_spec, {"nodeSelector"}), labels) &&
         (required.is_null() || selects_node(required, name, labels)) &&
         std::ranges::all_of(taints, [&](const Json& taint) { return tolerates(pod_spec, taint); });
}

}  // namespace edgewise
