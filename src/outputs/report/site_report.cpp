#include "outputs/report/site_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "io/timestamps.h"
#include "outputs/plan/planned_changes.h"
#include "outputs/report/autocorrelation_report.h"
#include "outputs/report/findings.h"
#include "outputs/report/hosting_outputs.h"
#include "outputs/report/observed.h"
#include "outputs/report/savings.h"
#include "outputs/report/site_plots.h"
#include "outputs/report/site_verdict.h"
#include "outputs/report/what_if_text.h"
#include "planner/evaluate/diagnosis.h"
#include "policy/registry.h"

namespace edgewise {
namespace {

ReportSection results_section(const Scenario& scenario, const Evaluation& evaluation) {
  ReportSection section{
      .heading = "Results",
      .paragraphs = {fmt::format(
          "Every request from {} was replayed. Nothing was fitted on that window.",
          describe_window(scenario.history, scenario.held_out))},
      .bullets = remarks(scenario, evaluation),
      .tables = {results_table(evaluation), tenants_table(scenario.site, evaluation.verdict())}};
  if (evaluation.fitted) {
    section.paragraphs.emplace_back(
        "\"current\" is today's settings and \"tuned_hpa\" the tuned autoscalers, both with every "
        "server on. \"tuned_hpa_power\" also lowers CPU requests where that helps, and switches "
        "spare servers off. No policy that meets the "
        "SLOs can go below the lower bound.");
  }
  return section;
}

ReportSection worst_hours_section(const Scenario& scenario, const Result& result) {
  const Site site = with_cpu_requests(scenario.site, result.policy);
  TextTable table{.headings = {"Tenant", "From", "Late or lost", "Cause"}};
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    const TenantScore& score = result.score().tenants[tenant];
    const Window hour{.start = score.worst_hour_start, .end = score.worst_hour_start + hour_s};
    table.rows.push_back(
        {site.tenants[tenant].name,
         format_local(scenario.history.start + hour.start, "%a %d %b %H:%M", "UTC"),
         fmt::format("{:.2f}%", 100 * (1 - score.worst_hour_within)),
         score.worst_hour_within < 1
             ? "In that hour, " + cause_of_miss(site, result.policy, tenant, result.recording, hour)
             : "-"});
  }
  return {.heading = "Each tenant's worst hour",
          .paragraphs = {"An SLO is a share of all requests in its window, so one hour may be far "
                         "worse and the SLO still hold. Times are UTC."},
          .tables = {table}};
}

std::string describe_growth(const HpaRules& rules) {
  std::vector<std::string> limits;
  limits.reserve(rules.policies.size());
  for (const HpaPolicy& policy : rules.policies) {
    const bool in_pods = policy.kind == HpaPolicy::Kind::pods;
    limits.push_back(
        fmt::format("+{}{} in {}s", policy.value, in_pods ? "" : "%", policy.period_s));
  }
  return fmt::format("{}", fmt::join(limits, " or "));
}

ReportSection settings_section(const Site& site, const Policy& policy) {
  TextTable table{.headings = {"Tenant", "Method", "CPU request", "HPA min", "Max", "Target",
                               "Up window", "Down window", "Growth"}};
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    const std::optional<HpaSpec> planned = planned_hpa(site, policy, tenant);
    const Millicores request = policy.cpu_requests[tenant];
    const HpaSpec hpa = planned.value_or(HpaSpec());
    std::vector<std::string> row{site.tenants[tenant].name, policy.scale[tenant].method,
                                 format_cpu(request)};
    if (planned) {
      row.insert(row.end(), {std::to_string(hpa.min_replicas), std::to_string(hpa.max_replicas)});
    }
    if (hpa.min_replicas < hpa.max_replicas) {
      row.insert(
          row.end(),
          {format_cpu(hpa.metrics.front().target * std::max<Millicores>(1, request) / 100),
           format_duration(hpa.behavior ? hpa.behavior->up.window_s : 0),
           format_duration(hpa.behavior ? hpa.behavior->down.window_s : default_down_window_s),
           hpa.behavior ? describe_growth(hpa.behavior->up) : "Kubernetes' default"});
    }
    row.resize(table.headings.size(), "-");
    table.rows.push_back(std::move(row));
  }
  ReportSection section{.heading = "Settings", .tables = {table}};
  section.paragraphs.push_back(
      method_named(power_methods(), policy.power.method).describe(policy.power.settings));
  if (!policy.fallback_hpas.empty()) {
    section.paragraphs.emplace_back(
        "Where a tenant's method sets the replicas itself, the HPA below is the tuned one that "
        "`apply` installs, for when no controller runs.");
  }
  return section;
}

// One method can be tried with several sets of requests, which this tells apart.
std::string describe_requests(const Policy& policy) {
  if (policy.overcommit == as_requested || policy.cpu_requests.empty()) {
    return policy.overcommit;
  }
  const auto [least, most] = std::ranges::minmax(policy.cpu_requests);
  return least == most ? fmt::format("{}, {}m", policy.overcommit, least)
                       : fmt::format("{}, {}m to {}m", policy.overcommit, least, most);
}

ReportSection candidates_section(const Scenario& scenario, const Evaluation& evaluation) {
  TextTable table{.headings = {"Scaling", "Requests", "Sharing", "Power", "World", "kWh",
                               "Pod-hours", "Budget spent", "Outcome"}};
  for (const Candidate& candidate : evaluation.candidates) {
    table.rows.push_back(
        {candidate.name, describe_requests(candidate.policy), candidate.policy.share.method,
         candidate.policy.power.method, candidate.fidelity == Fidelity::exact ? "exact" : "fast",
         fmt::format("{:.1f}", candidate.fitted.energy_kwh),
         fmt::format("{:.0f}", candidate.fitted.pod_hours),
         fmt::format("{:.0f}%", 100 * candidate.fitted.most_spent()), candidate.outcome});
  }
  return {.heading = "What was tried",
          .paragraphs = {fmt::format(
              "On the fitted window, {}. \"Budget spent\" is the worst tenant's share of its "
              "allowed misses, in its worst days. Figures of the fast world are rough, and only "
              "shortlist.",
              describe_window(scenario.history, *evaluation.fitted))},
          .tables = {table}};
}

ReportSection limits_section(const Scenario& scenario) {
  ReportSection section{
      .heading = "What this rests on",
      .paragraphs = {"These are simulated figures. The model leaves out CPU quota bursts, network "
                     "delay, cache and memory-bandwidth interference, frequency scaling and calls "
                     "between tenants."},
      .bullets = scenario.warnings};
  std::map<std::string, std::string> keys_by_place;
  for (const std::string& path : scenario.assumed) {
    const std::size_t dot = path.rfind('.');
    std::string& keys = keys_by_place[path.substr(0, dot)];
    keys.append(keys.empty() ? "" : ", ").append(path, dot + 1);
  }
  for (const auto& [place, keys] : keys_by_place) {
    section.bullets.push_back(fmt::format("{} takes the defaults for {}", place, keys));
  }
  return section;
}

}  // namespace

ReportPage site_report(const Scenario& scenario, const Evaluation& evaluation) {
  const Site& site = scenario.site;
  const Result& verdict = evaluation.verdict();
  ReportPage page{.title = fmt::format("edgewise: {}", site.name),
                  .verdict = verdict_sentence(site, evaluation),
                  .verdict_is_good = verdict.score().slo_met,
                  .tiles = verdict_tiles(site, evaluation)};
  std::vector<ReportSection>& sections = page.sections;
  if (evaluation.fitted) {
    sections = {what_to_apply(site, evaluation), savings_section(evaluation)};
  }
  sections.push_back(results_section(scenario, evaluation));
  if (auto sentences = what_if_sentences(scenario, evaluation); !sentences.empty()) {
    sections.push_back({.heading = verdict.score().slo_met ? "Headroom" : "What would mend it",
                        .bullets = std::move(sentences)});
  }
  sections.push_back(
      {.heading = "Over time",
       .paragraphs =
           {"Drag across a plot, or pinch it, to zoom them all; double-click to go back."},
       .plots = site_plots(scenario, evaluation)});
  if (!site.tenants.empty()) {
    sections.push_back(worst_hours_section(scenario, verdict));
  }
  sections.push_back(settings_section(site, verdict.policy));
  if (evaluation.fitted) {
    sections.push_back(autocorrelation_section(scenario));
    sections.push_back(candidates_section(scenario, evaluation));
  }
  page.sections.push_back(limits_section(scenario));
  add_hosting_to_report(scenario, page);
  add_observed(scenario.site, evaluation, page);
  return page;
}

}  // namespace edgewise
