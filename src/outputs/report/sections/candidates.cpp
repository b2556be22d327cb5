#include <fmt/format.h>

#include <algorithm>

#include "outputs/findings/findings.h"
#include "outputs/report/sections.h"

namespace edgewise {
namespace {

// One method can be tried with several sets of requests, which this tells apart.
std::string describe_requests(const Policy& policy) {
  if (policy.overcommit == as_requested || policy.cpu_requests.empty()) {
    return policy.overcommit;
  }
  const auto [least, most] = std::ranges::minmax(policy.cpu_requests);
  return least == most ? fmt::format("{}, {}m", policy.overcommit, least)
                       : fmt::format("{}, {}m to {}m", policy.overcommit, least, most);
}

}  // namespace

std::optional<ReportSection> candidates_section(const Scenario& scenario,
                                                const Evaluation& evaluation) {
  if (!evaluation.fitted) {
    return std::nullopt;
  }
  TextTable table{.headings = {"Scaling", "Requests", "Sharing", "Power", "World", "kWh",
                               "Pod-hours", "Budget spent", "Outcome"}};
  for (const Candidate& candidate : evaluation.candidates) {
    table.rows.push_back(
        {candidate.name, describe_requests(candidate.policy), candidate.policy.share.method,
         candidate.policy.power.method, candidate.fidelity == Fidelity::exact ? "exact" : "fast",
         fmt::format("{:.1f}", candidate.fitted.energy_kwh),
         fmt::format("{:.0f}", candidate.fitted.pod_hours),
         fmt::format("{:.0f}%", 100 * candidate.fitted.most_spent()), candidate.outcome});
  }
  return ReportSection{
      .heading = "What was tried",
      .paragraphs = {fmt::format(
          "On the fitted window, {}. \"Budget spent\" is the worst tenant's share of its "
          "allowed misses, in its worst days. Figures of the fast world are rough, and only "
          "shortlist.",
          describe_window(scenario.history, *evaluation.fitted))},
      .tables = {table}};
}

}  // namespace edgewise
