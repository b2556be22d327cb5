#include <utility>

#include "outputs/plan/change_text.h"
#include "outputs/plan/object_changes.h"
#include "outputs/report/sections.h"

namespace edgewise {
namespace {

std::string object_text(const ObjectChange& change) {
  if (change.fields.is_added) {
    return change.title + " is added";
  }
  return change.restarts_pods ? change.title + ", whose pods are restarted" : change.title;
}

}  // namespace

std::optional<ReportSection> changes_section(const Scenario& scenario,
                                             const Evaluation& evaluation) {
  if (!evaluation.fitted) {
    return std::nullopt;
  }
  const Result& planned = evaluation.verdict();
  TextTable table{.headings = {"Object", "Field", "Before", "After"}};
  for (const ObjectChange& change : object_changes(scenario.site, planned.policy)) {
    std::string object = object_text(change);
    for (const auto& [field, after] : change.fields.written.items()) {
      table.rows.push_back({std::exchange(object, ""), field_title(field),
                            value_text(field, change.fields.original[field]),
                            value_text(field, after)});
    }
  }
  const bool is_to_be_applied = planned.score().slo_met && !evaluation.why_no_saving;
  ReportSection section{.heading = is_to_be_applied ? "What the plan changes"
                                                    : "What the plan would change"};
  if (table.rows.empty()) {
    section.paragraphs = {"No HPA and no Deployment."};
  } else {
    section.paragraphs = {
        "These are the changes of `edgewise apply`, and of the Kustomize component in `manifests`. "
        "\"Before\" is as the site file has it. `edgewise restore` undoes what `apply` did."};
    section.tables = {table};
  }
  if (needs_controller(planned.policy)) {
    section.paragraphs.emplace_back(
        "The controller, `edgewise run`, does the rest of the plan as the load changes: see "
        "Settings.");
  }
  return section;
}

}  // namespace edgewise
