#include <fmt/format.h>

#include "outputs/findings/findings.h"
#include "outputs/report/sections.h"

namespace edgewise {

std::optional<ReportSection> results_section(const Scenario& scenario,
                                             const Evaluation& evaluation) {
  ReportSection section{
      .heading = "Results",
      .paragraphs = {fmt::format(
          "Every request from {} was replayed. Nothing was fitted on that window.",
          describe_window(scenario.history, scenario.held_out))},
      .bullets = remarks(scenario, evaluation),
      .tables = {results_table(evaluation), tenants_table(scenario.site, evaluation.verdict())}};
  if (evaluation.fitted) {
    section.paragraphs.emplace_back(
        "\"current\" is today's settings and \"tuned_hpa\" the tuned autoscalers, both with every "
        "server on. \"tuned_hpa_power\" also lowers CPU requests where that helps, and switches "
        "spare servers off. No policy that meets the "
        "SLOs can go below the lower bound.");
  }
  return section;
}

}  // namespace edgewise
