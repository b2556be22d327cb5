#include "cli/renewed_plan.h"

#include <fmt/format.h>

#include "io/json_text.h"
#include "io/number_text.h"
#include "outputs/findings/findings.h"
#include "outputs/plan/manifests.h"
#include "outputs/plan/missing_queries.h"
#include "outputs/plan/planned_hosts.h"
#include "outputs/plan/summary.h"
#include "outputs/report/site_report.h"
#include "planner/evaluate/diagnosis.h"
#include "planner/evaluate/refusals.h"

namespace edgewise {
namespace {

// Workloads stay where the running plan has them. Gives whether they could.
bool host_as_before(const std::string& running_text, const HostingOptions& options,
                    Scenario& scenario) {
  if (scenario.workloads.empty()) {
    return true;
  }
  try {
    apply_hosting(hosting_from_plan(parse_json(running_text), scenario), scenario);
    return true;
  } catch (const ValueError&) {
    apply_hosting(plan_hosting(scenario, options), scenario);
    return false;
  }
}

void refuse_impossible_tenants(const Site& site, const SearchOptions& search) {
  if (const std::vector<Refusal> refusals = refusals_of(site, search); !refusals.empty()) {
    throw std::runtime_error(fmt::format("there is no plan for {}: {}",
                                         list_text(tenant_names(site, refusals.front().tenants)),
                                         refusals.front().cause));
  }
}

std::optional<Score> score_of_running(const RenewalInputs& inputs, const RunningPlan& running,
                                      std::uint64_t seed) try {
  return replay_as_running(inputs.scenario, running, inputs.requests, seed).result.score();
} catch (const ValueError& error) {
  fmt::print(stderr, "warning: the running plan cannot be replayed: {}\n", error.what());
  return std::nullopt;
}

OutputFiles files_of_renewal(const Scenario& scenario, const Evaluation& evaluation,
                             const SearchFlags& flags) {
  OutputFiles files = plan_files(scenario, evaluation, flags.to_json());
  files["report.html"] = to_html(site_report(scenario, evaluation));
  files["summary.json"] = json_text(summary_to_json(scenario, evaluation));
  return files;
}

}  // namespace

RunningPlan as_running(const StandalonePlan& plan) {
  return {plan.as_written, plan.policy, plan.fitted_end};
}

RenewedPlan renew_plan(RenewalInputs inputs, const SearchFlags& given, std::uint64_t seed) {
  const StandalonePlan stored = parse_standalone_plan(inputs.running_text, "the running plan");
  const RunningPlan running = as_running(stored);
  const SearchFlags flags = given.laid_over(stored.search);
  const SearchOptions search = flags.search_options(seed);
  Scenario& as_written = inputs.scenario;
  flags.check_site(as_written.site);
  const std::optional<Window> unused =
      unused_held_out(as_written, std::max(stored.held_out_end, inputs.judged_until));
  as_written.held_out = unused.value_or(as_written.held_out);
  RenewalCase facts{.objective = search.objective,
                    .has_unused_days = unused.has_value(),
                    .is_for_another_site = is_for_another_site(running, as_written.site)};
  if (!host_as_before(inputs.running_text, flags.hosting_options(seed), as_written)) {
    facts.obstacles.emplace_back("it places the site's workloads anew");
  }
  refuse_impossible_tenants(as_written.site, search);

  const ModelCheck check = check_model(as_written, seed);
  Scenario scenario = with_tenants_kept(as_written, check.tenants_that_disagree());
  Evaluation evaluation = plan_anew(
      scenario, search, inputs.chooses_requests ? std::nullopt : std::optional(inputs.requests),
      running.policy.overcommit);
  evaluation.model_check = check;
  for (Result& result : evaluation.results) {
    std::ranges::transform(result.causes, result.causes.begin(), cause_without_hint);
  }
  facts.renewed = evaluation.verdict().score();
  search.progress("Replaying the running plan on the same days");
  facts.running = score_of_running(inputs, running, seed);
  if (const std::string why =
          why_it_cannot_run(scenario.site, evaluation.verdict().policy, inputs.has_prometheus);
      !why.empty()) {
    facts.obstacles.push_back(fmt::format("the controller could not run it ({})", why));
  }

  if (!inputs.chooses_requests) {
    scenario.warnings.emplace_back(
        "This plan keeps the CPU requests that the pods had when it was made. `edgewise plan`, or "
        "`renew --new-requests`, chooses them anew.");
  }
  scenario.warnings.emplace_back(
      "The held-out days served to say whether this plan takes over. What it saves is counted by "
      "the controller, on the days after them.");
  OutputFiles files = files_of_renewal(scenario, evaluation, flags);
  StandalonePlan plan = parse_standalone_plan(files.at("plan.json"), "the new plan");
  facts.fitted_s = plan.fitted_end - plan.history_start;
  facts.running_fitted_s = stored.fitted_end - stored.history_start;
  return {.plan = std::move(plan),
          .files = std::move(files),
          .facts = std::move(facts),
          .held_out_start = scenario.history.start + scenario.held_out.start,
          .held_out_end = scenario.history.start + scenario.held_out.end};
}

}  // namespace edgewise
