#include "outputs/report/what_if_text.h"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "io/timestamps.h"
#include "policy/registry.h"

namespace edgewise {
namespace {

std::vector<std::string> tenant_names(const Site& site, const std::vector<std::size_t>& tenants) {
  std::vector<std::string> names;
  names.reserve(tenants.size());
  for (const std::size_t tenant : tenants) {
    names.push_back(site.tenants[tenant].name);
  }
  return names;
}

std::vector<std::size_t> missing_in(const Score& score) {
  std::vector<std::size_t> tenants;
  for (std::size_t tenant = 0; tenant < score.tenants.size(); ++tenant) {
    if (!score.tenants[tenant].slo_met) {
      tenants.push_back(tenant);
    }
  }
  return tenants;
}

// The tightest SLO, in tenths of a percent, that the tenant met.
Slo slo_that_held(Slo slo, const TenantScore& score) {
  slo.within = std::min(slo.within, std::floor(1000 * score.worst_window_within) / 1000);
  slo.loss = std::max(slo.loss, std::ceil(1000 * score.worst_window_loss) / 1000);
  return slo;
}

std::string growth_sentence(const Site& site, const Growth& growth) {
  if (!growth.missed_at) {
    return fmt::format("Every SLO still holds with {} more demand, the most that was tried.",
                       format_percent(growth.survived));
  }
  return fmt::format(
      "{}With {} more demand, the SLO is missed by {}.",
      growth.survived > 0 ? fmt::format("Every SLO still holds with {} more demand. ",
                                        format_percent(growth.survived))
                          : "",
      format_percent(*growth.missed_at), fmt::join(tenant_names(site, growth.first_to_miss), ", "));
}

std::string failure_sentence(const Scenario& scenario, const FailureCost& failure) {
  const std::vector<std::string> missing = tenant_names(scenario.site, missing_in(failure.score));
  return fmt::format(
      "If {}, the busiest server, fails at the peak ({}), {:.0f} more requests are late or lost, "
      "and {}.",
      scenario.site.servers[failure.server].name,
      format_timestamp(scenario.history.start + failure.time),
      std::accumulate(failure.extra_misses.begin(), failure.extra_misses.end(), 0.0),
      missing.empty() ? "every SLO still holds"
                      : fmt::format("the SLO is missed by {}; spare_servers lessens that",
                                    fmt::join(missing, ", ")));
}

std::string remedy_sentence(const Site& site, const Evaluation& evaluation) {
  const Score& score = evaluation.verdict().score();
  std::vector<std::string> slos;
  for (const std::size_t tenant : missing_in(score)) {
    const Slo slo = slo_that_held(site.tenants[tenant].slo, score.tenants[tenant]);
    slos.push_back(fmt::format("{} within {} and loss {}", site.tenants[tenant].name,
                               format_percent(slo.within), format_percent(slo.loss)));
  }
  std::string servers;
  if (const std::optional<int> powered = evaluation.min_servers_needed) {
    servers += fmt::format("min_servers: {}, or ", *powered);
  }
  if (const std::optional<int> more = evaluation.servers_lacking) {
    servers += fmt::format("{} more server{} like the largest, or ", *more, *more == 1 ? "" : "s");
  }
  return fmt::format("The smallest change that would have done: {}these SLOs: {}.{}", servers,
                     fmt::join(slos, "; "),
                     servers.empty() ? " More servers alone would not." : "");
}

std::string advice_sentence(const SiteAdvice& advice, const Score& planned) {
  const double saved = planned.energy_kwh > 0 ? 1 - advice.energy_kwh / planned.energy_kwh : 0;
  return fmt::format("With {}, a plan would use {:.1f} kWh, which saves {}{}.", advice.what,
                     advice.energy_kwh,
                     saved >= 0.005 ? fmt::format("{:.0f}% more", 100 * saved) : "nothing more",
                     advice.slo_met ? "" : ", and would miss an SLO");
}

bool has_missed_a_plan(const Evaluation& evaluation) {
  return evaluation.fitted && !evaluation.verdict().score().slo_met;
}

}  // namespace

std::vector<std::string> what_if_sentences(const Scenario& scenario, const Evaluation& evaluation) {
  std::vector<std::string> sentences;
  if (has_missed_a_plan(evaluation)) {
    sentences.push_back(remedy_sentence(scenario.site, evaluation));
  }
  if (evaluation.growth) {
    sentences.push_back(growth_sentence(scenario.site, *evaluation.growth));
  }
  if (evaluation.failure) {
    sentences.push_back(failure_sentence(scenario, *evaluation.failure));
  }
  for (const SiteAdvice& advice : evaluation.advice.value_or(std::vector<SiteAdvice>())) {
    sentences.push_back(advice_sentence(advice, evaluation.verdict().score()));
  }
  return sentences;
}

void add_what_if(Json& summary, const Scenario& scenario, const Evaluation& evaluation) {
  const Site& site = scenario.site;
  if (has_missed_a_plan(evaluation)) {
    const Score& score = evaluation.verdict().score();
    summary["remedy"]["min_servers"] =
        evaluation.min_servers_needed ? Json(*evaluation.min_servers_needed) : Json();
    summary["remedy"]["more_servers"] =
        evaluation.servers_lacking ? Json(*evaluation.servers_lacking) : Json();
    for (const std::size_t tenant : missing_in(score)) {
      const Slo slo = slo_that_held(site.tenants[tenant].slo, score.tenants[tenant]);
      summary["remedy"]["slo"][site.tenants[tenant].name] = {{"within", slo.within},
                                                             {"loss", slo.loss}};
    }
  }
  if (evaluation.advice) {
    summary["advice"] = Json::array();
    for (const auto& [what, set, slo_met, energy_kwh] : *evaluation.advice) {
      summary["advice"].push_back(
          {{"what", what}, {"set", set}, {"slo_met", slo_met}, {"energy_kwh", energy_kwh}});
    }
  }
  if (const auto& growth = evaluation.growth) {
    summary["headroom"]["growth"] = {
        {"survived", growth->survived},
        {"missed_at", growth->missed_at ? Json(*growth->missed_at) : Json()},
        {"first_to_miss", tenant_names(site, growth->first_to_miss)}};
  }
  if (const auto& failure = evaluation.failure) {
    Json& json = summary["headroom"]["failure"] = {
        {"server", site.servers[failure->server].name},
        {"time", format_timestamp(scenario.history.start + failure->time)},
        {"slo_met", failure->score.slo_met}};
    for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
      const TenantScore& score = failure->score.tenants[tenant];
      json["tenants"][site.tenants[tenant].name] = {
          {"extra_misses", std::llround(failure->extra_misses[tenant])},
          {"within", score.within},
          {"loss", score.loss},
          {"slo_met", score.slo_met}};
    }
  }
}

std::vector<std::string> missing_queries(const Site& site, const Policy& policy) {
  std::vector<std::string> keys;
  for (std::size_t index = 0; index < site.tenants.size(); ++index) {
    const Tenant& tenant = site.tenants[index];
    const RequestMetrics read = metrics_read_by(policy, index);
    const auto need = [&](RequestMetrics metrics, const std::string& query, std::string_view name) {
      if (read >= metrics && query.empty()) {
        keys.push_back(fmt::format("tenants.{}.queries.{}", tenant.name, name));
      }
    };
    need(RequestMetrics::arrivals, tenant.queries.arrivals, "arrivals");
    need(RequestMetrics::misses, tenant.queries.lost, "lost");
    need(RequestMetrics::misses, tenant.queries.late, "late");
    need(RequestMetrics::latency, tenant.queries.latency, "latency");
  }
  return keys;
}

}  // namespace edgewise
