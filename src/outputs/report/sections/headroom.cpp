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
  const std::vector<FailureCost> failures = distinct_failures(evaluation.failures);
  for (const FailureCost& failure : failures) {
    section.bullets.push_back(failure_sentence(scenario, failure));
  }
  if (!failures.empty()) {
    section.tables = {outages_table(scenario.site, failures)};
  }
  return section;
}

}  // namespace edgewise
