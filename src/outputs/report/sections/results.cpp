#include <fmt/format.h>

#include "outputs/findings/findings.h"
#include "outputs/findings/method_meanings.h"
#include "outputs/report/sections.h"

namespace edgewise {

std::optional<ReportSection> results_section(const Scenario& scenario,
                                             const Evaluation& evaluation) {
  TextTable policies = results_table(scenario.site, evaluation);
  for (std::vector<std::string>& row : policies.rows) {
    row.front() = policy_title(row.front());
  }
  ReportSection section{
      .heading = "Results",
      .paragraphs = {fmt::format(
          "The held-out window is {}. Nothing was fitted on it, and each of its requests was "
          "replayed. No policy that meets the SLOs can go below the lower bound.",
          describe_window(scenario, scenario.held_out))},
      .tables = {policies},
      .bullets = remarks(scenario, evaluation)};
  if (evaluation.fitted) {
    section.paragraphs.emplace_back(
        "Today's settings and the tuned HPAs have every server on. \"Tuned HPAs, servers off\" "
        "adds a reactive node scaler, and lower CPU requests where they help.");
  }
  if (!scenario.site.tenants.empty()) {
    section.paragraphs.emplace_back(
        "\"Within\" is the share of a tenant's requests that were answered in time, and \"Needed\" "
        "the share that its SLO asks for.");
    section.bullets.push_back(
        fmt::format("Tenants are scaled by {}.",
                    fmt::join(scalers_and_meanings(evaluation.verdict().policy), "; ")));
    section.tables.push_back(tenants_table(scenario.site, evaluation.verdict()));
  }
  return section;
}

}  // namespace edgewise
