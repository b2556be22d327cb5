#include <fmt/format.h>

#include "cli/renewed_plan.h"
#include "cli/site_io.h"
#include "cli/site_workloads.h"
#include "outputs/plan/plan_file.h"
#include "planner/evaluate/diagnosis.h"
#include "planner/evaluate/lower_bound.h"

namespace edgewise {
namespace {

struct ReplayOptions {
  SiteOptions site;
  std::optional<std::string> plan;
  bool as_running = false;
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

ExitStatus deliver_as_running(const CommonOptions& common, const ReplayOptions& options,
                              const Scenario& as_written) try {
  const RunningPlan running = as_running(read_standalone_plan(*options.plan));
  fmt::print(stderr, "Replaying the held-out window\n");
  const auto [scenario, result] =
      replay_as_running(as_written, running, requests_under(running, as_written.site), common.seed);
  const EnergyBound bound = energy_bound(scenario.site, scenario.history, scenario.held_out);
  const Evaluation evaluation{
      .results = {result},
      .lower_bound_kwh = bound.kwh(),
      .gap = gap_to_bound(scenario, result.policy, result.recording, bound)};
  return deliver(common, scenario, evaluation, {}, step_after_replay(options, evaluation));
} catch (const ValueError& error) {
  throw InputError(
      fmt::format("{}: it cannot run on this site ({}); plan again", *options.plan, error.what()));
}

ExitStatus run_replay(const CommonOptions& common, const ReplayOptions& options) {
  const SiteOptions& site = options.site;
  if (options.as_running && (!options.plan || site.runs)) {
    throw InputError("--as-running: give it with --plan, and without --runs");
  }
  Scenario as_written = load_site(common, site, replay_needs).scenario;
  if (!host_workloads(common, {.seed = common.seed}, options.plan, as_written)) {
    return ExitStatus::missed;
  }
  if (options.as_running) {
    return deliver_as_running(common, options, as_written);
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
  flags.push_back({"--as-running", &options->as_running,
                   "The controller knows only the site that the plan was made for"});
  return {.name = "replay",
          .job = "Replay the held-out window under today's settings or a plan",
          .flags = flags,
          .output = OutputFolder::optional,
          .run = [options](const CommonOptions& common) { return run_replay(common, *options); }};
}

}  // namespace edgewise
