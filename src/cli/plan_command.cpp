#include <fmt/format.h>

#include "cli/site_io.h"
#include "cli/site_workloads.h"
#include "formats/json_text.h"
#include "formats/manifests.h"
#include "formats/plan_file.h"
#include "formats/summary.h"
#include "model/capacity.h"
#include "packing/methods.h"
#include "policy/registry.h"

namespace edgewise {
namespace {

struct PlanOptions {
  SiteOptions site;
  std::vector<std::string> scale;
  std::vector<std::string> share;
  std::vector<std::string> overcommit;
  std::vector<std::string> placement;
  std::vector<std::string> power;
  std::string objective = "energy";
  bool size = false;
};

std::set<std::string> known_methods(std::string_view flag, const std::vector<std::string>& names,
                                    const std::vector<std::string_view>& known) {
  for (const std::string& name : names) {
    if (std::ranges::find(known, name) == known.end()) {
      throw InputError(
          fmt::format("{}: '{}': unknown method; {}", flag, excerpt(name), suggest(name, known)));
    }
  }
  return {names.begin(), names.end()};
}

SearchOptions search_options(const CommonOptions& common, const PlanOptions& options) {
  if (options.objective != "energy" && options.objective != "pod-hours") {
    throw InputError(
        fmt::format("--objective: '{}': write energy or pod-hours", excerpt(options.objective)));
  }
  return {.scale = known_methods("--scale", options.scale, names_of(scaling_methods())),
          .share = known_methods("--share", options.share, names_of(sharing_methods())),
          .overcommit =
              known_methods("--overcommit", options.overcommit, names_of(overcommit_methods())),
          .power = known_methods("--power", options.power, names_of(power_methods())),
          .objective = options.objective == "energy" ? Objective::energy : Objective::pod_hours,
          .seed = common.seed,
          .progress = [](const std::string& line) { fmt::print(stderr, "{}\n", line); }};
}

bool report_impossible_tenants(const CommonOptions& common, const Scenario& scenario) {
  std::map<std::string, std::string> causes;
  for (const Tenant& tenant : scenario.site.tenants) {
    if (const auto cause = why_impossible(scenario.site, tenant)) {
      causes[tenant.name] = *cause;
      fmt::print(stderr, "No plan for tenant {}: {}.\n", tenant.name, *cause);
    }
  }
  if (common.json && !causes.empty()) {
    fmt::print("{}", json_text(infeasible_summary(scenario, causes)));
  }
  return !causes.empty();
}

std::string step_after_plan(const Evaluation& evaluation, const std::filesystem::path& folder) {
  const Result& verdict = evaluation.verdict();
  if (!verdict.score().slo_met) {
    return "do not apply this plan; mend the causes above (--set tries a change) and plan again.";
  }
  const std::string apply = fmt::format("`kubectl apply -k {}`", (folder / "manifests").string());
  if (!needs_controller(verdict.policy)) {
    return fmt::format("apply the autoscalers with {}.", apply);
  }
  return fmt::format(
      "{}, patch the pods as manifests/pods/ says, and watch `edgewise run {}` before you give it "
      "--apply scale,power.",
      apply, (folder / "plan.json").string());
}

ExitStatus run_plan(const CommonOptions& common, const PlanOptions& options) {
  const SearchOptions search = search_options(common, options);
  const HostingOptions hosting{
      known_methods("--placement", options.placement, packing::placement_method_names()),
      search.overcommit, common.seed};
  Scenario scenario = load_scenario(common, options.site, plan_needs);
  if (!host_workloads(common, hosting, std::nullopt, scenario) ||
      report_impossible_tenants(common, scenario)) {
    return ExitStatus::missed;
  }
  const Evaluation evaluation = plan(scenario, search, options.site.runs.value_or(1), options.size);
  const Policy& policy = evaluation.verdict().policy;
  OutputFiles files = manifest_files(scenario.site, policy);
  Json stored = plan_to_json(scenario, *evaluation.fitted, policy);
  stored["expected"] = expectations_to_json(scenario, evaluation);
  files["plan.json"] = json_text(stored);
  return deliver(common, scenario, evaluation, std::move(files),
                 step_after_plan(evaluation, *common.output));
}

}  // namespace

Command plan_command() {
  const auto options = std::make_shared<PlanOptions>();
  std::vector<Flag> flags = site_flags(options->site);
  flags.push_back(runs_flag(options->site));
  for (const auto& [flag, methods] : {std::pair{"--scale", &options->scale},
                                      {"--share", &options->share},
                                      {"--overcommit", &options->overcommit},
                                      {"--placement", &options->placement},
                                      {"--power", &options->power}}) {
    flags.push_back({flag, CommaSeparated{methods}, "Recommend only these methods", "A,B"});
  }
  flags.push_back({"--objective", &options->objective, "What to minimise (default energy)",
                   "energy|pod-hours"});
  flags.push_back({"--size", &options->size, "Also find the fewest servers that will do"});
  return {.name = "plan",
          .job = "Fit policies, choose one and replay the held-out window",
          .flags = flags,
          .output = OutputFolder::required,
          .run = [options](const CommonOptions& common) { return run_plan(common, *options); }};
}

}  // namespace edgewise
