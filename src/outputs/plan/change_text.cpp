#include "outputs/plan/change_text.h"

#include <fmt/format.h>

#include <cstring>

#include "io/number_text.h"
#include "model/hpa_spec.h"

namespace edgewise {
namespace {

std::string rules_text(const HpaRules& rules) {
  std::vector<std::string> policies;
  policies.reserve(rules.policies.size());
  for (const auto& [kind, value, period_s] : rules.policies) {
    const std::string step =
        kind == HpaPolicy::Kind::pods ? count_text(value, "pod") : fmt::format("{}%", value);
    policies.push_back(fmt::format("{} in {}s", step, period_s));
  }
  if (rules.select == HpaRules::Select::disabled) {
    return "never";
  }
  return fmt::format("after {}s by {}", rules.window_s,
                     fmt::join(policies, rules.select == HpaRules::Select::max ? " or " : " and "));
}

}  // namespace

std::string field_title(const std::string& field) {
  if (field.starts_with(cpu_request_prefix)) {
    return "CPU request of " + field.substr(std::strlen(cpu_request_prefix));
  }
  return field == "cpuMetric" ? "CPU target" : field;
}

std::string value_text(const std::string& field, const Json& value) {
  if (value.is_null()) {
    return "none";
  }
  if (field == "behavior") {
    const HpaBehavior behavior = behavior_from_json(value);
    return fmt::format("up {}, down {}", rules_text(behavior.up), rules_text(behavior.down));
  }
  if (field != "cpuMetric") {
    return value.is_string() ? value.get<std::string>() : value.dump();
  }
  const Json& resource = resource_of(value);
  const Json& percent = part_of(resource, {"target", "averageUtilization"});
  const std::string container = text_of(resource, {"container"});
  return fmt::format("{}{}",
                     percent.is_null() ? text_of(resource, {"target", "averageValue"}) + " a pod"
                                       : percent.dump() + "% of the request",
                     container.empty() ? "" : ", in " + container);
}

}  // namespace edgewise
