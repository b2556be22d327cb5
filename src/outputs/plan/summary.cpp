#include "outputs/plan/summary.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "io/json_text.h"
#include "io/timestamps.h"
#include "outputs/report/autocorrelation_report.h"
#include "outputs/report/hosting_outputs.h"
#include "outputs/report/observed.h"
#include "outputs/report/savings.h"
#include "outputs/report/tariff.h"
#include "outputs/report/what_if_text.h"
#include "planner/evaluate/confidence.h"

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
      {"mean_latency_s", latency_s ? Json(*latency_s) : Json()},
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
  add_tariff(scenario.site, score.energy_kwh, json);
  if (result.runs.size() > 1) {
    json["runs"] = result.runs.size();
    json["runs_with_slo_met"] = std::ranges::count_if(result.runs, &Score::slo_met);
    json["ci95"] = {{"energy_kwh", interval_over_runs(result, &Score::energy_kwh)},
                    {"server_hours", interval_over_runs(result, &Score::server_hours)}};
  }
  for (std::size_t tenant = 0; tenant < score.tenants.size(); ++tenant) {
    json["tenants"][scenario.site.tenants[tenant].name] = tenant_result(scenario, result, tenant);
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

}  // namespace

Json summary_to_json(const Scenario& scenario, const Evaluation& evaluation) {
  Json summary = summary_head(scenario);
  if (evaluation.fitted) {
    summary["fitted"] = window_to_json(scenario.history, *evaluation.fitted);
    summary["diagnosis"] = autocorrelations_to_json(scenario);
    summary["savings"] = savings_to_json(saving_steps(evaluation));
  }
  summary["lower_bound_kwh"] = evaluation.lower_bound_kwh;
  summary["assumed"] = scenario.assumed;
  summary["warnings"] = scenario.warnings;
  add_observed(scenario.site, evaluation, summary);
  add_hosting_to_summary(scenario, summary);
  summary["candidates"] = Json::array();
  for (const Candidate& candidate : evaluation.candidates) {
    summary["candidates"].push_back(candidate_to_json(scenario.site, candidate));
  }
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
