#include "live/apply/step_text.h"

#include <fmt/format.h>

#include "io/text_table.h"
#include "model/hpa_spec.h"

namespace edgewise {
namespace {

bool is_worth_showing(const Step& step) {
  return !step.changes.is_empty() || step.action == Step::Action::remove || step.awaits_rollout;
}

std::string field_title(const std::string& field) {
  if (field.starts_with(cpu_request_prefix)) {
    return "CPU request of " + field.substr(std::strlen(cpu_request_prefix));
  }
  return field == "cpuMetric" ? "CPU target" : field;
}

std::string rules_text(const HpaRules& rules) {
  std::vector<std::string> policies;
  policies.reserve(rules.policies.size());
  for (const auto& [kind, value, period_s] : rules.policies) {
    policies.push_back(
        fmt::format("{}{} in {}s", value, kind == HpaPolicy::Kind::pods ? " pods" : "%", period_s));
  }
  if (rules.select == HpaRules::Select::disabled) {
    return "never";
  }
  return fmt::format("after {}s by {}", rules.window_s,
                     fmt::join(policies, rules.select == HpaRules::Select::max ? " or " : " and "));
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

std::string_view action_name(Step::Action action) {
  constexpr std::array names{"change", "add", "remove"};
  return names[static_cast<std::size_t>(action)];
}

}  // namespace

std::string steps_text(const std::vector<Step>& steps) {
  std::string text;
  for (const Step& step : steps) {
    if (!is_worth_showing(step)) {
      continue;
    }
    text += step.object.title();
    if (step.action != Step::Action::patch) {
      text += step.action == Step::Action::add ? " is added" : ", which edgewise added, is removed";
    } else if (step.awaits_rollout) {
      text += step.changes.is_empty() ? ", whose rollout is awaited" : ", whose pods are restarted";
    }
    text += '\n';
    for (const auto& [field, after] : step.changes.written.items()) {
      text += on_one_line(fmt::format("  {}: {} -> {}", field_title(field),
                                      value_text(field, step.changes.original[field]),
                                      value_text(field, after))) +
              '\n';
    }
  }
  return text;
}

Json steps_to_json(const std::vector<Step>& steps) {
  Json changes = Json::array();
  for (const Step& step : steps) {
    if (is_worth_showing(step)) {
      changes.push_back({{"kind", step.object.kind},
                         {"namespace", step.object.kubernetes_namespace},
                         {"name", step.object.name},
                         {"action", action_name(step.action)},
                         {"restarts_pods", step.awaits_rollout},
                         {"before", step.changes.original},
                         {"after", step.changes.written}});
    }
  }
  return changes;
}

}  // namespace edgewise
