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
  if (evaluation.failure) {
    section.bullets.push_back(failure_sentence(scenario, *evaluation.failure));
  }
  return section;
}

}  // namespace edgewise
