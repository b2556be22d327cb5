#include <fmt/format.h>

#include "cli/site_io.h"
#include "cli/site_workloads.h"
#include "outputs/plan/plan_file.h"
#include "planner/evaluate/diagnosis.h"

namespace edgewise {
namespace {

struct ReplayOptions {
  SiteOptions site;
  std::optional<std::string> plan;
};

std::string step_after_replay(const ReplayOptions& options, const Evaluation& evaluation) {
  const std::string plan = fmt::format("`edgewise plan {} -o DIR`", options.site.file);
  if (!evaluation.model_check.tenants_that_disagree().empty()) {
    return fmt::format("calibrate the tenants that disagree, and then run {}.", plan);
  }
  if (options.plan && evaluation.verdict().score().slo_met) {
    return "keep the plan; it holds on this site and demand.";
  }
  return fmt::format("look for better settings with {}.", plan);
}

ExitStatus run_replay(const CommonOptions& common, const ReplayOptions& options) {
  const SiteOptions& site = options.site;
  Scenario as_written = load_site(common, site, replay_needs).scenario;
  if (!host_workloads(common, {.seed = common.seed}, options.plan, as_written)) {
    return ExitStatus::missed;
  }
  const Policy policy = options.plan ? read_plan_file(*options.plan, as_written.site)
                                     : current_policy(as_written.site);
  const ModelCheck check = check_model(as_written, common.seed);
  const Scenario scenario = with_tenants_kept(std::move(as_written), tenants_kept_by(policy));

  fmt::print(stderr, "Replaying the held-out window\n");
  Evaluation evaluation = evaluate(scenario, {{options.plan ? "recommended" : "current", policy}},
                                   {common.seed, site.runs.value_or(1)});
  evaluation.model_check = check;
  // The replay of a plan says just what `plan` said of it.
  if (options.plan) {
    std::vector<std::string>& causes = evaluation.results.back().causes;
    std::ranges::transform(causes, causes.begin(), cause_without_hint);
  }

  return deliver(common, scenario, evaluation, {}, step_after_replay(options, evaluation));
}

}  // namespace

Command replay_command() {
  const auto options = std::make_shared<ReplayOptions>();
  std::vector<Flag> flags = site_flags(options->site);
  flags.push_back(runs_flag(options->site));
  flags.push_back({"--plan", &options->plan, "Take the policy from this plan.json", "PLAN"});
  return {.name = "replay",
          .job = "Replay the held-out window under today's settings or a plan",
          .flags = flags,
          .output = OutputFolder::optional,
          .run = [options](const CommonOptions& common) { return run_replay(common, *options); }};
}

}  // namespace edgewise
