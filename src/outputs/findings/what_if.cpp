#include "outputs/findings/what_if.h"

#include <fmt/format.h>

#include <cmath>

#include "io/number_text.h"
#include "outputs/findings/failures.h"
#include "outputs/findings/findings.h"

namespace edgewise {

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

std::string remedy_sentence(const Site& site, const Evaluation& evaluation) {
  const Score& score = evaluation.verdict().score();
  std::vector<std::string> slos;
  for (const std::size_t tenant : tenants_that_miss(score)) {
    const Slo slo = slo_that_held(site.tenants[tenant].slo, score.tenants[tenant]);
    slos.push_back(fmt::format("{} within {} and loss {}", site.tenants[tenant].name,
                               format_percent(slo.within), format_percent(slo.loss)));
  }
  std::string servers;
  if (const std::optional<int> powered = evaluation.min_servers_needed) {
    servers += fmt::format("min_servers: {}, or ", *powered);
  }
  if (const std::optional<int> more = evaluation.servers_lacking) {
    servers += fmt::format("{} like the largest, or ", count_text(*more, "more server"));
  }
  if (servers.empty()) {
    return fmt::format(
        "With these scalers, more servers alone would not do; plan again with more, and with a "
        "higher replicas.min. As it is, the site holds only looser SLOs: "
        "{}.",
        fmt::join(slos, "; "));
  }
  return fmt::format("The smallest change that would have done: {}looser SLOs: {}.", servers,
                     fmt::join(slos, "; "));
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

Slo slo_that_held(Slo slo, const TenantScore& score) {
  slo.within = std::min(slo.within, std::floor(1000 * score.worst_window_within) / 1000);
  slo.loss = std::max(slo.loss, std::ceil(1000 * score.worst_window_loss) / 1000);
  return slo;
}

std::vector<std::string> what_if_sentences(const Scenario& scenario, const Evaluation& evaluation) {
  std::vector<std::string> sentences;
  if (has_missed_a_plan(evaluation)) {
    sentences.push_back(remedy_sentence(scenario.site, evaluation));
  }
  if (evaluation.growth) {
    sentences.push_back(growth_sentence(scenario.site, *evaluation.growth));
  }
  if (!evaluation.failures.empty()) {
    sentences.push_back(failure_sentence(scenario, evaluation.failures.front()));
  }
  for (const SiteAdvice& advice : evaluation.advice.value_or(std::vector<SiteAdvice>())) {
    sentences.push_back(advice_sentence(advice, evaluation.verdict().score()));
  }
  return sentences;
}

}  // namespace edgewise
