#include "cli/replay_command.h"

#include <fmt/format.h>

#include "cli/site_io.h"
#include "formats/plan_file.h"

namespace edgewise {

ExitStatus run_replay(const CommonOptions& common, const SiteOptions& site,
                      const ReplayOptions& options) {
  const Scenario scenario = load_scenario(common, site, replay_needs);
  const Policy policy =
      options.plan ? read_plan_file(*options.plan, scenario.site) : current_policy(scenario.site);

  fmt::print(stderr, "Replaying the held-out window\n");
  const Evaluation evaluation = evaluate(
      scenario, {{options.plan ? "recommended" : "current", policy}}, {common.seed, site.runs});

  const bool plan_still_holds = options.plan && evaluation.verdict().score().slo_met;
  const std::string next_step =
      plan_still_holds
          ? "keep the plan; it holds on this site and demand."
          : fmt::format("look for better settings with `edgewise plan {} -o DIR`.", site.file);
  return deliver(common, scenario, evaluation, {}, next_step);
}

}  // namespace edgewise
