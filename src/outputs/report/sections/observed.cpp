#include "outputs/findings/observed.h"

#include "outputs/report/sections.h"

namespace edgewise {

std::optional<ReportSection> observed_section(const Scenario& scenario,
                                              const Evaluation& evaluation) {
  if (evaluation.model_check.figures.empty()) {
    return std::nullopt;
  }
  return ReportSection{.heading = "Observed and replayed",
                       .paragraphs = {"Today's settings, on the days before the held-out window."},
                       .tables = {observed_table(scenario.site, evaluation.model_check)}};
}

}  // namespace edgewise
