#include "model/hpa_spec.h"

#include <limits>
#include <nlohmann/json.hpp>

namespace edgewise {
namespace {

Json rules_to_json(const HpaRules& rules) {
  Json policies = Json::array();
  for (const HpaPolicy& policy : rules.policies) {
    policies.push_back({{"type", hpa_policy_names()[static_cast<int>(policy.kind)]},
                        {"value", policy.value},
                        {"periodSeconds", policy.period_s}});
  }
  return {{"stabilizationWindowSeconds", rules.window_s},
          {"selectPolicy", hpa_select_names()[static_cast<int>(rules.select)]},
          {"policies", policies}};
}

void override_rules(HpaRules& rules, const Json& json) {
  if (json.contains("stabilizationWindowSeconds")) {
    rules.window_s = integer_at(json, "stabilizationWindowSeconds", 0, longest_hpa_window_s);
  }
  if (json.contains("selectPolicy")) {
    rules.select =
        static_cast<HpaRules::Select>(choice_at(json, "selectPolicy", hpa_select_names()));
  }
  if (json.contains("policies") && !json["policies"].empty()) {
    rules.policies.clear();
    for (const Json& policy : json["policies"]) {
      rules.policies.push_back(
          {.kind = static_cast<HpaPolicy::Kind>(choice_at(policy, "type", hpa_policy_names())),
           .value = integer_at(policy, "value", 1, std::numeric_limits<int>::max()),
           .period_s = integer_at(policy, "periodSeconds", 1, longest_hpa_period_s)});
    }
  }
}

}  // namespace

std::vector<std::string_view> hpa_policy_names() {
  return {"Pods", "Percent"};
}

std::vector<std::string_view> hpa_select_names() {
  return {"Max", "Min", "Disabled"};
}

Json behavior_to_json(const HpaBehavior& behavior) {
  return {{"scaleUp", rules_to_json(behavior.up)}, {"scaleDown", rules_to_json(behavior.down)}};
}

HpaBehavior behavior_from_json(const Json& json) {
  HpaBehavior behavior;
  if (json.contains("scaleUp")) {
    override_rules(behavior.up, json["scaleUp"]);
  }
  if (json.contains("scaleDown")) {
    override_rules(behavior.down, json["scaleDown"]);
  }
  return behavior;
}

}  // namespace edgewise
