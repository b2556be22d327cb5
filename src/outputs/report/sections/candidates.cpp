#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "outputs/findings/findings.h"
#include "outputs/findings/method_meanings.h"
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

// A line for each kind of method, with those that the table names.
std::vector<std::string> meanings_of_methods(const std::vector<Candidate>& candidates) {
  std::map<MethodKind, std::set<std::string>> tried;
  const auto note = [&](MethodKind kind, const std::string& name) {
    tried[kind].insert(name_and_meaning(kind, name));
  };
  for (const Candidate& candidate : candidates) {
    note(MethodKind::scale, candidate.name);
    note(MethodKind::overcommit, candidate.policy.overcommit);
    note(MethodKind::share, candidate.policy.share.method);
    note(MethodKind::power, candidate.policy.power.method);
  }
  const auto line = [&](std::string_view title, MethodKind kind) {
    return fmt::format("{}: {}.", title, fmt::join(tried[kind], "; "));
  };
  return {line("Scaling", MethodKind::scale), line("Requests", MethodKind::overcommit),
          line("Sharing, when the site is full", MethodKind::share),
          line("Power", MethodKind::power)};
}

}  // namespace

std::optional<ReportSection> candidates_section(const Scenario& scenario,
                                                const Evaluation& evaluation) {
  if (!evaluation.fitted) {
    return std::nullopt;
  }
  TextTable table{.headings = {"Scaling", "Requests", "Sharing", "Power", "Replay", "kWh",
                               "Pod-hours", "Budget spent", "Outcome"}};
  for (const Candidate& candidate : evaluation.candidates) {
    table.rows.push_back(
        {candidate.name, describe_requests(candidate.policy), candidate.policy.share.method,
         candidate.policy.power.method, candidate.fidelity == Fidelity::exact ? "exact" : "rough",
         fmt::format("{:.1f}", candidate.fitted.energy_kwh),
         fmt::format("{:.0f}", candidate.fitted.pod_hours),
         fmt::format("{:.0f}%", 100 * candidate.fitted.most_spent()), candidate.outcome});
  }
  return ReportSection{
      .heading = "What was tried",
      .paragraphs =
          {fmt::format(
               "The search saw only the fitted window, {}. \"Budget spent\" is the worst tenant's "
               "share of the late and lost requests that its SLO allows, in its worst days.",
               describe_window(scenario, *evaluation.fitted)),
           "A rough replay, or draft, treats requests as a steady flow. It is quick, and only "
           "makes a shortlist. An exact replay follows every request, and only its figures can "
           "win.",
           "The rival is the policy to beat: tuned HPAs with a reactive node scaler. It is "
           "recommended unless another saves 5% more."},
      .tables = {table},
      .bullets = meanings_of_methods(evaluation.candidates)};
}

}  // namespace edgewise
