#include "readers/site/hpa_fields.h"

#include <fmt/format.h>

#include <cmath>
#include <limits>

namespace edgewise {
namespace {

int parse_target_percent(std::string_view text) {
  const double percent = 100 * parse_share(text);
  if (percent < 0.5 || percent > highest_target_percent ||
      std::abs(percent - std::round(percent)) > 1e-6) {
    throw ValueError(fmt::format("write a whole percentage of the CPU request, from 1% to {}%",
                                 highest_target_percent));
  }
  return static_cast<int>(std::lround(percent));
}

HpaPolicy read_hpa_policy(const Field& field) {
  field.allow_keys({"type", "value", "periodSeconds"});
  return {
      .kind = static_cast<HpaPolicy::Kind>(
          field.required("type", "Pods").choice(hpa_policy_names()).value_or(0)),
      .value = field.required("value", "4").integer(1, std::numeric_limits<int>::max()).value_or(1),
      .period_s =
          field.required("periodSeconds", "15").integer(1, longest_hpa_period_s).value_or(1)};
}

void read_hpa_rules(const Field& field, HpaRules& rules) {
  constexpr std::size_t most_policies = 20;
  field.allow_keys({"stabilizationWindowSeconds", "selectPolicy", "policies"}, {"tolerance"});
  rules.window_s =
      field["stabilizationWindowSeconds"].integer(0, longest_hpa_window_s).value_or(rules.window_s);
  rules.select =
      static_cast<HpaRules::Select>(field["selectPolicy"].choice(hpa_select_names()).value_or(0));
  if (field["policies"].present()) {
    rules.policies.clear();
    for (const Field& policy : field["policies"].items(most_policies)) {
      rules.policies.push_back(read_hpa_policy(policy));
    }
  }
}

}  // namespace

CurrentHpa read_current_hpa(const Field& hpa) {
  hpa.allow_keys({"target", "behavior"});
  CurrentHpa current;
  current.target_percent =
      hpa["target"].read(parse_target_percent).value_or(current.target_percent);
  if (const Field behavior = hpa["behavior"]; behavior.present()) {
    behavior.allow_keys({"scaleUp", "scaleDown"});
    current.behavior.emplace();
    read_hpa_rules(behavior["scaleUp"], current.behavior->up);
    read_hpa_rules(behavior["scaleDown"], current.behavior->down);
  }
  return current;
}

}  // namespace edgewise
