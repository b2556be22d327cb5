#include "outputs/findings/failures.h"
#include "outputs/findings/what_if.h"
#include "outputs/report/sections.h"

namespace edgewise {

std::optional<ReportSection> headroom_section(const Scenario& scenario,
                                              const Evaluation& evaluation) {
  if (!evaluation.growth) {
    return std::nullopt;
  }
  ReportSection section{.heading = "Headroom",
                        .bullets = {growth_sentence(scenario.site, *evaluation.growth)}};
  for (const FailureCost& failure : evaluation.failures) {
    section.bullets.push_back(failure_sentence(scenario, failure));
  }
  if (!evaluation.failures.empty()) {
    section.tables = {outages_table(scenario.site, evaluation.failures)};
  }
  return section;
}

}  // namespace edgewise
