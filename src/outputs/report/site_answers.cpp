#include "outputs/report/site_answers.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/number_text.h"
#include "outputs/findings/below_minimum.h"
#include "outputs/findings/failures.h"
#include "outputs/findings/findings.h"
#include "outputs/findings/hosts.h"
#include "outputs/findings/method_meanings.h"
#include "outputs/findings/site_changes.h"
#include "outputs/findings/what_if.h"
#include "outputs/plan/missing_queries.h"
#include "outputs/plan/object_changes.h"

namespace edgewise {
namespace {

std::string methods_sentence(const Scenario& scenario, const Result& result) {
  const std::vector<std::string> scalers = scalers_and_meanings(result.policy);
  const std::string power = name_and_meaning(power_methods(), result.policy.power.method);
  if (scalers.empty()) {
    return fmt::format("The workloads are placed on {}. Power method: {}.",
                       count_text(scenario.hosting.hosts.size(), "server"), power);
  }
  return fmt::format("Scaling method: {}. Power method: {}.", list_text(scalers, 3), power);
}

std::string against_tuned_hpas(const Evaluation& evaluation) {
  constexpr double tolerance = 0.01;  // as in the search
  const Result& planned = evaluation.verdict();
  const Result& tuned = *std::ranges::find(evaluation.results, "tuned_hpa_power", &Result::key);
  if (planned.policy == tuned.policy) {
    return "Nothing that was tried beat this by 5%.";
  }
  const double kwh = planned.score().energy_kwh;
  const double tuned_kwh = tuned.score().energy_kwh;
  return fmt::format("That {} tuned HPAs with a reactive node scaler{}.",
                     is_tie(kwh, tuned_kwh, tolerance)
                         ? "ties on energy with"
                         : fmt::format("takes {} energy than", margin_text(kwh, tuned_kwh)),
                     tuned.score().slo_met ? "" : ", which miss an SLO");
}

// Each sentence with a space before it.
std::string tenants_below_minimum(const Scenario& scenario, const Result& result) {
  std::string text;
  for (const std::string& warning : below_minimum_warnings(scenario, result)) {
    text += ' ' + warning;
  }
  return text;
}

std::string why_it_is_safe(const Scenario& scenario, const Evaluation& evaluation) {
  const Result& result = evaluation.verdict();
  const std::vector<TenantScore>& tenants = result.score().tenants;
  if (tenants.empty()) {
    return fmt::format(
        "The site has no SLO. Its servers were short of CPU for {} of the held-out time.",
        share_text(held_out_overload(scenario)));
  }
  const auto held = std::ranges::count_if(result.runs, &Score::slo_met);
  const auto closest = std::ranges::max_element(tenants, {}, &TenantScore::budget_spent);
  const std::string below_minimum = tenants_below_minimum(scenario, result);
  const std::string_view if_all_held =
      below_minimum.empty() ? "Yes, in the replay." : "Not wholly, though every SLO held.";
  std::string text = fmt::format(
      "{}{} No tenant had more than {:.0f}% of the late or lost requests that its SLO allows.",
      held == std::ssize(result.runs)
          ? std::string(if_all_held)
          : fmt::format(
                "Barely: an SLO was missed with {} of {} seeds. The rest is of the first seed.",
                std::ssize(result.runs) - held, result.runs.size()),
      below_minimum, std::ceil(100 * closest->budget_spent));
  constexpr double notable_share = 0.05;
  for (std::size_t other = 0; other < scenario.site.other_pods.size(); ++other) {
    if (result.score().other_pods[other].share_waiting() > notable_share) {
      text += " But pods that have no SLO are held up. " +
              other_pods_sentence(scenario.site, evaluation, other);
    }
  }
  if (evaluation.growth) {
    text += ' ' + growth_sentence(scenario.site, *evaluation.growth);
  }
  if (!evaluation.failures.empty()) {
    const FailureCost& worst = evaluation.failures.front();
    text += worst.score.slo_met ? " A server that fails at the worst time breaks no SLO"
                                : " But a server that fails at the worst time breaks an SLO";
    text += fmt::format(", and a tenant is down {}: see Headroom.", longest_outage_text(worst));
  }
  return text;
}

// One cause is enough for the first screen.
std::string why_it_is_unsafe(const Scenario& scenario, const Evaluation& evaluation) {
  const Result& result = evaluation.verdict();
  const std::vector<std::size_t> missed = tenants_that_miss(result.score());
  const TenantScore& score = result.score().tenants[missed.front()];
  const Tenant& tenant = scenario.site.tenants[missed.front()];
  return fmt::format("No. {} answered {} in time and lost {}, where its SLO is {} and {}. {}{}",
                     tenant.name, share_text(score.worst_window_within),
                     share_text(score.worst_window_loss), format_percent(tenant.slo.within),
                     format_percent(tenant.slo.loss),
                     cause_sentence(scenario, result, missed.front()),
                     missed.size() > 1 ? " The other tenants' causes are under Results." : "");
}

std::string step_after_miss(const PlannedChanges& remedies) {
  if (remedies.useful.empty()) {
    return "Do not apply this plan. No remedy is known to hold: mend the cause in the site file, "
           "and plan again.";
  }
  return fmt::format(
      "Do not apply this plan. Plan again with {}, with which every SLO held: see Remedies.",
      remedies.useful.front().change.what);
}

std::string step_after_plan(const Scenario& scenario, const Evaluation& evaluation) {
  const Site& site = scenario.site;
  const Policy& policy = evaluation.verdict().policy;
  if (evaluation.remedies) {
    return step_after_miss(*evaluation.remedies);
  }
  if (evaluation.why_no_saving) {
    return evaluation.advice && !evaluation.advice->useful.empty()
               ? "Keep today's settings, or make a change under What could save more, and plan "
                 "again."
               : "Keep today's settings.";
  }
  std::vector<std::string> steps;
  if (const auto keys = missing_queries(site, policy); !keys.empty()) {
    steps.push_back(
        fmt::format("Add the Prometheus queries that the controller needs to the site file, such "
                    "as `{}`, and plan again.",
                    keys.front()));
  }
  if (!scenario.hosting.hosts.empty()) {
    steps.emplace_back("Move the workloads to the servers listed under Workloads.");
  }
  if (!object_changes(site, policy).empty()) {
    steps.emplace_back("Make the changes below with `edgewise apply plan.json`.");
  }
  if (needs_controller(policy)) {
    steps.push_back(fmt::format(
        "Watch the controller with `edgewise run plan.json`, and let it act with `--apply {}`.",
        policy.power.method == all_on ? "scale" : "scale,power --power-hook PROGRAM"));
  }
  for (std::size_t at = 0; steps.size() > 1 && at < steps.size(); ++at) {
    steps[at] = fmt::format("({})\u00a0{}", at + 1, steps[at]);
  }
  return steps.empty() ? "Nothing: keep today's settings."
                       : fmt::format("{}", fmt::join(steps, " "));
}

std::string step_after_replay(const Evaluation& evaluation) {
  const Result& result = evaluation.verdict();
  if (!result.score().slo_met) {
    return "Look for settings that hold, or for the smallest change that would do, with `edgewise "
           "plan`.";
  }
  return result.key == "current" ? "See how much a plan would save, with `edgewise plan`."
                                 : "Keep the plan: it holds on this site and this demand.";
}

}  // namespace

Answers site_answers(const Scenario& scenario, const Evaluation& evaluation) {
  const bool has_held = evaluation.verdict().score().slo_met;
  std::string result = methods_sentence(scenario, evaluation.verdict());
  if (evaluation.why_no_saving) {
    result = no_saving_sentence(evaluation);
  } else if (has_held && evaluation.fitted && !scenario.site.tenants.empty()) {
    result += ' ' + against_tuned_hpas(evaluation);
  }
  const auto doubtful = tenant_names(scenario.site, evaluation.model_check.tenants_that_disagree());
  if (has_held && !doubtful.empty()) {
    return {result,
            fmt::format("Not known for {}: the replay does not match what production saw.{}{}",
                        fmt::join(doubtful, ", "),
                        evaluation.fitted ? " So the plan leaves your own settings there." : "",
                        tenants_below_minimum(scenario, evaluation.verdict())),
            "Correct the site file until the figures under Observed and replayed agree. `edgewise "
            "calibrate` measures a service."};
  }
  return {.result = result,
          .safety = has_held ? why_it_is_safe(scenario, evaluation)
                             : why_it_is_unsafe(scenario, evaluation) +
                                   tenants_below_minimum(scenario, evaluation.verdict()),
          .next_step = evaluation.fitted ? step_after_plan(scenario, evaluation)
                                         : step_after_replay(evaluation)};
}

}  // namespace edgewise
