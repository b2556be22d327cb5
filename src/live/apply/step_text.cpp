#include "live/apply/step_text.h"

#include <fmt/format.h>

#include "io/text_table.h"
#include "outputs/plan/change_text.h"

namespace edgewise {
namespace {

bool is_worth_showing(const Step& step) {
  return !step.changes.is_empty() || step.action == Step::Action::remove || step.awaits_rollout;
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
