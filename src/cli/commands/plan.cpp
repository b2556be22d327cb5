#include <fmt/format.h>

#include <algorithm>

#include "cli/flags/search_flags.h"
#include "cli/site_io.h"
#include "cli/site_workloads.h"
#include "io/json_text.h"
#include "io/number_text.h"
#include "outputs/findings/findings.h"
#include "outputs/plan/missing_queries.h"
#include "outputs/plan/summary.h"
#include "planner/evaluate/advice.h"
#include "planner/evaluate/diagnosis.h"
#include "planner/evaluate/no_saving.h"
#include "planner/evaluate/refusals.h"
#include "planner/evaluate/remedies.h"

namespace edgewise {
namespace {

struct PlanOptions {
  SiteOptions site;
  SearchFlags search;
  bool size = false;
  bool no_advice = false;
  bool no_remedies = false;
};

bool report_impossible_tenants(const CommonOptions& common, const Scenario& scenario,
                               const SearchOptions& search) {
  std::map<std::string, std::string> causes;
  for (const Refusal& refusal : refusals_of(scenario.site, search)) {
    const std::vector<std::string> names = tenant_names(scenario.site, refusal.tenants);
    for (const std::string& name : names) {
      causes[name] = refusal.cause;
    }
    fmt::print(stderr, "No plan for {} {}: {}.\n", names.size() == 1 ? "tenant" : "tenants",
               list_text(names), refusal.cause);
  }
  if (common.json && !causes.empty()) {
    fmt::print("{}", json_text(infeasible_summary(scenario, causes)));
  }
  return !causes.empty();
}

std::string step_after_plan(const Site& site, const Evaluation& evaluation,
                            const std::filesystem::path& folder) {
  const Result& verdict = evaluation.verdict();
  if (!verdict.score().slo_met) {
    return evaluation.remedies->useful.empty()
               ? "do not apply this plan; mend the causes above (--set tries a change) and plan "
                 "again."
               : "do not apply this plan; make the changes of a remedy, and plan again.";
  }
  if (!evaluation.model_check.tenants_that_disagree().empty()) {
    return "calibrate the tenants that disagree, and plan again. Until then this plan leaves them "
           "to their own settings, and its saving is not certain.";
  }
  if (evaluation.why_no_saving) {
    return evaluation.advice && !evaluation.advice->useful.empty()
               ? "keep today's settings, or make one of the changes above and plan again."
               : "keep today's settings.";
  }
  std::string apply =
      fmt::format("apply it with `edgewise apply {}`", (folder / "plan.json").string());
  if (const auto keys = missing_queries(site, verdict.policy); !keys.empty()) {
    apply = fmt::format(
        "add the queries that it lacks to the site file, such as `{}`, and plan again. Then {}",
        keys.front(), apply);
  }
  if (!needs_controller(verdict.policy)) {
    return apply + '.';
  }
  return fmt::format(
      "{}; the saving comes from `edgewise run {}`, which only watches until you add "
      "--apply.",
      apply, (folder / "plan.json").string());
}

ExitStatus run_plan(const CommonOptions& common, const PlanOptions& options) {
  const SearchOptions search = options.search.search_options(common.seed);
  const HostingOptions hosting = options.search.hosting_options(common.seed);
  auto [as_written, read_again] = load_site(common, options.site, plan_needs);
  options.search.check_site(as_written.site);
  if (!host_workloads(common, hosting, std::nullopt, as_written) ||
      report_impossible_tenants(common, as_written, search)) {
    return ExitStatus::missed;
  }
  const ModelCheck check = check_model(as_written, common.seed);
  const Scenario scenario = with_tenants_kept(std::move(as_written), check.tenants_that_disagree());
  Evaluation evaluation = plan(scenario, search, options.site.runs.value_or(1), options.size);
  evaluation.model_check = check;
  // The remedies are checked, and a hint that is not might contradict them.
  for (Result& result : evaluation.results) {
    std::ranges::transform(result.causes, result.causes.begin(), cause_without_hint);
  }
  evaluation.why_no_saving = why_nothing_is_saved(scenario.site, evaluation, search);

  const Replanner replanner(std::move(read_again), hosting, search);
  const bool has_held = evaluation.verdict().score().slo_met;
  if (!has_held) {
    evaluation.remedies =
        options.no_remedies ? PlannedChanges() : remedies_for(scenario, evaluation, replanner);
  }
  if (!options.no_advice) {
    evaluation.advice = has_held ? advice_for(scenario, evaluation, replanner) : PlannedChanges();
  }

  return deliver(common, scenario, evaluation,
                 plan_files(scenario, evaluation, options.search.to_json()),
                 step_after_plan(scenario.site, evaluation, *common.output));
}

}  // namespace

Command plan_command() {
  const auto options = std::make_shared<PlanOptions>();
  std::vector<Flag> flags = site_flags(options->site);
  flags.push_back(runs_flag(options->site));
  options->search.add_to(flags);
  flags.push_back({"--size", &options->size, "Also find the fewest servers that will do"});
  flags.push_back(
      {"--no-advice", &options->no_advice, "Do not plan again to see what would save more"});
  flags.push_back({"--no-remedies", &options->no_remedies,
                   "Do not plan again to see what would mend a missed SLO"});
  return {.name = "plan",
          .job = "Fit policies, choose one and replay the held-out window",
          .flags = flags,
          .output = OutputFolder::required,
          .run = [options](const CommonOptions& common) { return run_plan(common, *options); }};
}

}  // namespace edgewise
