#include <fmt/format.h>

#include <algorithm>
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

std::string describe_replay(const Candidate& candidate) {
  if (const auto hours = exact_hours_of(candidate)) {
    return fmt::format("exact in the hardest {:.0f} h", *hours);
  }
  return candidate.fidelity == Fidelity::exact ? "exact" : "rough";
}

// A line for each kind of method, with those that the table names.
std::vector<std::string> meanings_of_methods(const std::vector<Candidate>& candidates) {
  std::set<std::string> scale;
  std::set<std::string> overcommit;
  std::set<std::string> share;
  std::set<std::string> power;
  for (const Candidate& candidate : candidates) {
    scale.insert(name_and_meaning(scaling_methods(), candidate.name));
    overcommit.insert(name_and_meaning(overcommit_methods(), candidate.policy.overcommit));
    share.insert(name_and_meaning(sharing_methods(), candidate.policy.share.method));
    power.insert(name_and_meaning(power_methods(), candidate.policy.power.method));
  }
  const auto line = [](std::string_view title, const std::set<std::string>& methods) {
    return fmt::format("{}: {}.", title, fmt::join(methods, "; "));
  };
  return {line("Scaling", scale), line("Requests", overcommit),
          line("Sharing, when the site is full", share), line("Power", power)};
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
         candidate.policy.power.method, describe_replay(candidate),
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
           "makes a shortlist. An exact replay follows every request. Where the fitted window has "
           "over 4 million, it does so only in the hardest hours: those in which most of the "
           "budgets were spent, and then the busiest. Only a policy that has had an exact replay "
           "can win. Every result on the held-out window is of a whole one.",
           "The best drafts were also tuned on a harder past: one in which each tenant has a "
           "burst every day of up to twice its usual largest. So a tenant with sudden bursts "
           "may get more pods or a higher CPU request than the past needed, and a steady one a "
           "lower request, which lets a burst go first on a busy server.",
           "The rival is the policy to beat: tuned HPAs with a reactive node scaler. It is "
           "recommended unless another saves 5% more."},
      .tables = {table},
      .bullets = meanings_of_methods(evaluation.candidates)};
}

}  // namespace edgewise
