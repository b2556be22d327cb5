#include <fmt/format.h>

#include "outputs/plan/missing_queries.h"
#include "outputs/report/sections.h"

namespace edgewise {

std::optional<ReportSection> what_to_apply_section(const Scenario& scenario,
                                                   const Evaluation& evaluation) {
  if (!evaluation.fitted) {
    return std::nullopt;
  }
  const Site& site = scenario.site;
  const Policy& policy = evaluation.verdict().policy;
  ReportSection section{.heading = "What to apply"};
  if (!evaluation.verdict().score().slo_met) {
    section.bullets = {"Nothing yet. Mend the causes under Results, and plan again."};
    return section;
  }
  section.bullets = {fmt::format(
      "{}: `edgewise apply plan.json`, or the component in `manifests` where Git holds the objects",
      policy.cpu_requests == current_policy(site).cpu_requests
          ? "The autoscalers' settings"
          : "The autoscalers' settings and lower CPU requests, which restart their pods")};
  if (needs_controller(policy)) {
    section.bullets.push_back(fmt::format(
        "The controller, at first without its flags: `edgewise run plan.json --apply {}`",
        policy.power.method == all_on ? "scale" : "scale,power --power-hook PROGRAM"));
  }
  if (const auto keys = missing_queries(site, policy); !keys.empty()) {
    section.bullets.insert(
        section.bullets.begin(),
        fmt::format(
            "First add the {} queries that the controller needs, such as {}, and plan again",
            keys.size(), keys.front()));
  }
  return section;
}

}  // namespace edgewise
