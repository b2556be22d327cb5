#include "outputs/plan/summary.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "io/json_or_null.h"
#include "io/json_text.h"
#include "io/timestamps.h"
#include "outputs/findings/below_minimum.h"
#include "outputs/findings/findings.h"
#include "outputs/findings/hosts.h"
#include "outputs/findings/observed.h"
#include "outputs/findings/saving_steps.h"
#include "outputs/findings/servers_on.h"
#include "outputs/plan/gap_summary.h"
#include "outputs/plan/missing_queries.h"
#include "outputs/plan/planned_hosts.h"
#include "planner/evaluate/confidence.h"
#include "planner/hosting/hosting.h"

namespace edgewise {
namespace {

constexpr int summary_version = 1;

Json summary_head(const Scenario& scenario) {
  return {{"version", summary_version},
          {"site", scenario.site.name},
          {"window", window_to_json(scenario.history, scenario.held_out)}};
}

Json site_methods(const Policy& policy) {
  return {{"share", policy.share.method},
          {"overcommit", policy.overcommit},
          {"power", policy.power.method}};
}

Json interval_over_runs(const Result& result, const std::function<double(const Score&)>& figure,
                        double most = never) {
  std::vector<double> values(result.runs.size());
  std::ranges::transform(result.runs, values.begin(), figure);
  const auto [low, high] = interval_95(values);
  return {std::max(low, 0.0), std::min(high, most)};
}

Json tenant_result(const Scenario& scenario, const Result& result, std::size_t tenant) {
  const TenantScore& score = result.score().tenants[tenant];
  const auto latency_s = score.requests.mean_latency_s();
  Json json = {
      {"method", result.policy.scale[tenant].method},
      {"slo_met", score.slo_met},
      {"requests", std::llround(score.requests.offered)},
      {"within", score.within},
      {"loss", score.loss},
      {"budget_spent", score.budget_spent},
      {"worst_hour_within", score.worst_hour_within},
      {"worst_hour_start", format_timestamp(scenario.history.start + score.worst_hour_start)},
      {"worst_day_within", score.worst_day_within},
      {"mean_latency_s", json_or_null(latency_s)},
      {"cpu_request_m", result.policy.cpu_requests[tenant]},
      {"pod_hours", score.pod_hours},
      {"pod_starts", score.pod_starts}};
  if (!score.slo_met) {
    json["cause"] = result.causes[tenant];
  }
  if (result.runs.size() > 1) {
    json["ci95"] = {
        {"within", interval_over_runs(
                       result, [&](const Score& run) { return run.tenants[tenant].within; }, 1)},
        {"loss", interval_over_runs(
                     result, [&](const Score& run) { return run.tenants[tenant].loss; }, 1)},
        {"pod_hours", interval_over_runs(result, [&](const Score& run) {
           return run.tenants[tenant].pod_hours;
         })}};
  }
  return json;
}

Json result_to_json(const Scenario& scenario, const Result& result) {
  const Score& score = result.score();
  Json json = {{"slo_met", score.slo_met},
               {"energy_kwh", score.energy_kwh},
               {"server_hours", score.server_hours},
               {"power_cycles", score.power_cycles},
               {"methods", site_methods(result.policy)}};
  json["kwh_a_year"] = kwh_a_year(score);
  if (has_a_straight_power_line(scenario.site)) {
    json["kwh_on_typical_curve"] = score.kwh_on_typical_curve;
  }
  const auto [at_night, at_peak] = servers_on(scenario, result.recording);
  json["servers_on"] = {{"at_night", json_or_null(at_night)}, {"at_peak", at_peak}};
  if (scenario.site.price_per_kwh) {
    json["cost"] = score.cost;
    json["currency"] = scenario.site.currency;
  }
  if (scenario.site.co2_g_per_kwh) {
    json["co2_kg"] = score.co2_kg;
  }
  if (result.runs.size() > 1) {
    json["runs"] = result.runs.size();
    json["runs_with_slo_met"] = std::ranges::count_if(result.runs, &Score::slo_met);
    json["ci95"] = {{"energy_kwh", interval_over_runs(result, &Score::energy_kwh)},
                    {"server_hours", interval_over_runs(result, &Score::server_hours)}};
  }
  for (std::size_t tenant = 0; tenant < score.tenants.size(); ++tenant) {
    json["tenants"][scenario.site.tenants[tenant].name] = tenant_result(scenario, result, tenant);
  }
  for (std::size_t other = 0; other < score.other_pods.size(); ++other) {
    json["other_pods"][scenario.site.other_pods[other].name] = {
        {"pod_hours", score.other_pods[other].pod_hours},
        {"pending_hours", score.other_pods[other].pending_hours}};
  }
  return json;
}

Json trial_to_json(const Site& site, const SiteTrial& trial) {
  Json tenants = Json::object();
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    tenants[site.tenants[tenant].name] = {{"pod_hours", trial.tenants[tenant].pod_hours},
                                          {"budget_spent", trial.tenants[tenant].spent}};
  }
  return {{"slo_met", trial.slo_met},
          {"energy_kwh", trial.energy_kwh},
          {"pod_hours", trial.pod_hours},
          {"tenants", tenants}};
}

Json candidate_to_json(const Site& site, const Candidate& candidate) {
  Json json = {{"name", candidate.name},
               {"methods", site_methods(candidate.policy)},
               {"outcome", candidate.outcome},
               {"world", candidate.fidelity == Fidelity::exact ? "exact" : "fast"}};
  json.update(trial_to_json(site, candidate.fitted));
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    Json& own = json["tenants"][site.tenants[tenant].name];
    own["method"] = candidate.policy.scale[tenant].method;
    own["cpu_request_m"] = candidate.policy.cpu_requests[tenant];
  }
  if (const auto hours = exact_hours_of(candidate)) {
    json["exact_hours"] = *hours;
  }
  if (candidate.draft) {
    json["in_fast_world"] = trial_to_json(site, *candidate.draft);
  }
  return json;
}

Json size_to_json(const SizeResult& size) {
  if (!size.held_out) {
    return {{"servers", nullptr}, {"slo_met", false}};
  }
  Json groups = Json::object();
  for (const Server& server : size.servers) {
    groups[server.group] = groups.value(server.group, 0) + 1;
  }
  return {{"servers", size.servers.size()},
          {"groups", groups},
          {"slo_met", size.held_out->slo_met},
          {"energy_kwh", size.held_out->energy_kwh}};
}

Json autocorrelations_to_json(const Scenario& scenario) {
  const History past = past_of(scenario.history, scenario.held_out);
  Json json;
  for (std::size_t tenant = 0; tenant < past.demand.size(); ++tenant) {
    json[scenario.site.tenants[tenant].name] =
        autocorrelation_to_json(autocorrelation_at_delay(scenario.site, past, tenant));
  }
  return json;
}

Json savings_to_json(const std::vector<SavingStep>& steps) {
  Json json = Json::array();
  for (std::size_t at = 1; at < steps.size(); ++at) {
    const Score& score = *steps[at].score;
    json.push_back({{"step", steps[at].key},
                    {"energy_kwh", score.energy_kwh},
                    {"saved_kwh", steps[at - 1].score->energy_kwh - score.energy_kwh},
                    {"slo_met", score.slo_met}});
  }
  return json;
}

void add_observed(const Site& site, const Evaluation& evaluation, Json& summary) {
  for (const ObservedFigure& figure : evaluation.model_check.figures) {
    summary["observed"][site.tenants[figure.tenant].name][std::string(figure.key)] = {
        {"observed", figure.observed},
        {"replayed", json_or_null(figure.replayed)},
        {"agrees", figure.agrees}};
  }
  if (const auto caution = disagreement(site, evaluation)) {
    summary["warnings"].push_back(*caution);
  }
  if (evaluation.fitted) {
    summary["kept"] = tenant_names(site, evaluation.model_check.tenants_that_disagree());
  }
}

Json hosts_to_json(const Scenario& scenario) {
  Json json = hosting_json(scenario);
  json["overload"] = held_out_overload(scenario);
  for (const Host& host : scenario.hosting.hosts) {
    const HostUse use = held_out_use(scenario, host);
    json["servers"][scenario.site.servers[host.server].name].update(
        {{"mean_cores", use.mean_cores},
         {"peak_cores", use.peak_cores},
         {"within_reservation", use.within_reservation},
         {"overload", use.overload}});
  }
  return json;
}

Json failure_to_json(const Scenario& scenario, const FailureCost& failure) {
  const Site& site = scenario.site;
  Json json = {{"when", failure.when == FailureCost::When::peak ? "peak" : "fewest_servers"},
               {"server", site.servers[failure.server].name},
               {"time", format_timestamp(scenario.history.start + failure.time)},
               {"servers_on", failure.servers_on},
               {"slo_met", failure.score.slo_met}};
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    const TenantScore& score = failure.score.tenants[tenant];
    const Outage& outage = failure.outages[tenant];
    json["tenants"][site.tenants[tenant].name] = {
        {"down_s", outage.down_s},
        {"short_of_pods_s", outage.short_s},
        {"lost", std::llround(outage.lost)},
        {"late", std::llround(outage.late)},
        {"extra_misses", std::llround(outage.lost + outage.late)},
        {"within", score.within},
        {"loss", score.loss},
        {"slo_met", score.slo_met}};
  }
  return json;
}

Json planned_changes_to_json(const std::vector<PlannedChange>& changes) {
  Json json = Json::array();
  for (const auto& [change, site, score, result] : changes) {
    json.push_back({{"what", change.what},
                    {"set", change.set},
                    {"slo_met", score.slo_met},
                    {"energy_kwh", score.energy_kwh}});
    json.back()["in_cluster_first"] = change.in_cluster_first;
    if (!change.drawback.empty()) {
      json.back()["drawback"] = change.drawback;
    }
  }
  return json;
}

// The figures of three kinds of remedy, each of which is enough alone.
Json remedy_to_json(const Site& site, const std::vector<PlannedChange>& remedies) {
  Json json = {{"min_servers", nullptr}, {"more_servers", nullptr}, {"slo", Json::object()}};
  for (const PlannedChange& remedy : remedies) {
    if (remedy.change.is_combination) {
      continue;
    }
    const Site& changed = remedy.site;
    if (changed.servers.size() > site.servers.size()) {
      json["more_servers"] = changed.servers.size() - site.servers.size();
    } else if (changed.min_servers > site.min_servers) {
      json["min_servers"] = changed.min_servers;
    }
    for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
      const Slo& before = site.tenants[tenant].slo;
      const Slo& after = changed.tenants[tenant].slo;
      if (after.within != before.within || after.loss != before.loss) {
        json["slo"][site.tenants[tenant].name] = {{"within", after.within}, {"loss", after.loss}};
      }
    }
  }
  return json;
}

void add_site_changes(Json& summary, const Site& site, const Evaluation& evaluation) {
  if (evaluation.why_no_saving) {
    summary["why_no_saving"] = *evaluation.why_no_saving;
  }
  if (evaluation.remedies) {
    summary["remedies"] = planned_changes_to_json(evaluation.remedies->useful);
    summary["remedy"] = remedy_to_json(site, evaluation.remedies->useful);
  }
  if (evaluation.advice) {
    summary["advice"] = planned_changes_to_json(evaluation.advice->useful);
  }
  if (const auto& changes = evaluation.remedies ? evaluation.remedies : evaluation.advice) {
    summary["tried_in_vain"] = planned_changes_to_json(changes->in_vain);
  }
}

void add_what_if(Json& summary, const Scenario& scenario, const Evaluation& evaluation) {
  const Site& site = scenario.site;
  if (const auto& growth = evaluation.growth) {
    summary["headroom"]["growth"] = {{"survived", growth->survived},
                                     {"missed_at", json_or_null(growth->missed_at)},
                                     {"first_to_miss", tenant_names(site, growth->first_to_miss)}};
  }
  for (const FailureCost& failure : evaluation.failures) {
    summary["headroom"]["failures"].push_back(failure_to_json(scenario, failure));
  }
  if (!evaluation.failures.empty()) {
    summary["headroom"]["failure"] = failure_to_json(scenario, evaluation.failures.front());
  }
}

}  // namespace

Json autocorrelation_to_json(const Autocorrelation& autocorrelation) {
  return {{"control_delay_s", autocorrelation.control_delay_s},
          {"lag_s", autocorrelation.lag_s},
          {"autocorrelation", json_or_null(autocorrelation.value)},
          {"reacting_works", autocorrelation.reacting_works()}};
}

Json summary_to_json(const Scenario& scenario, const Evaluation& evaluation) {
  Json summary = summary_head(scenario);
  if (evaluation.fitted) {
    summary["fitted"] = window_to_json(scenario.history, *evaluation.fitted);
    summary["diagnosis"] = autocorrelations_to_json(scenario);
    summary["savings"] = savings_to_json(saving_steps(evaluation));
  }
  summary["lower_bound_kwh"] = evaluation.lower_bound_kwh;
  add_gap(scenario.site, evaluation, summary);
  summary["assumed"] = scenario.assumed;
  summary["warnings"] = scenario.warnings;
  for (const std::string& warning : below_minimum_warnings(scenario, evaluation.verdict())) {
    summary["warnings"].push_back(warning);
  }
  add_observed(scenario.site, evaluation, summary);
  if (!scenario.hosting.hosts.empty()) {
    summary["workloads"] = hosts_to_json(scenario);
  }
  summary["candidates"] = Json::array();
  for (const Candidate& candidate : evaluation.candidates) {
    summary["candidates"].push_back(candidate_to_json(scenario.site, candidate));
  }
  add_site_changes(summary, scenario.site, evaluation);
  add_what_if(summary, scenario, evaluation);
  if (evaluation.fitted) {
    summary["missing_queries"] = missing_queries(scenario.site, evaluation.verdict().policy);
  }
  if (evaluation.size) {
    summary["size"] = size_to_json(*evaluation.size);
  }
  for (const Result& result : evaluation.results) {
    summary["results"][result.key] = result_to_json(scenario, result);
  }
  return summary;
}

Json infeasible_summary(const Scenario& scenario,
                        const std::map<std::string, std::string>& causes) {
  Json summary = summary_head(scenario);
  summary["infeasible"] = causes;
  summary["results"] = Json::object();
  return summary;
}

}  // namespace edgewise
