#include "outputs/findings/observed.h"

#include "outputs/report/sections.h"

namespace edgewise {

std::optional<ReportSection> observed_section(const Scenario& scenario,
                                              const Evaluation& evaluation) {
  const auto figures = observed_figures(scenario.site, evaluation);
  if (figures.empty()) {
    return std::nullopt;
  }
  return ReportSection{.heading = "Observed and replayed", .tables = {observed_table(figures)}};
}

}  // namespace edgewise
