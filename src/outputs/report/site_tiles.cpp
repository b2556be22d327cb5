#include "outputs/report/site_tiles.h"

#include <fmt/format.h>

#include "io/number_text.h"
#include "outputs/findings/findings.h"
#include "outputs/findings/servers_on.h"

namespace edgewise {
namespace {

// A figure of the score, for a year under the verdict's policy and under today's.
Tile yearly_tile(std::string label, std::string_view unit, double Score::* figure,
                 const Evaluation& evaluation) {
  const auto amount = [&](const Result& result) {
    return fmt::format("{}{}{}", grouped_number(in_a_year(result.score(), figure)),
                       unit.empty() ? "" : " ", unit);
  };
  if (!evaluation.verdict().score().slo_met) {
    return {std::move(label), amount(evaluation.verdict()), "while missing an SLO"};
  }
  const bool has_today = evaluation.results.size() > 1;
  return {std::move(label), amount(evaluation.verdict()),
          has_today ? "today: " + amount(evaluation.results.front()) : ""};
}

std::string each_slo(const Site& site, const Score& score) {
  constexpr std::size_t most_named = 12;
  std::vector<std::string> marks;
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    const bool held = score.tenants[tenant].slo_met;
    if (!held || site.tenants.size() <= most_named) {
      marks.push_back(
          fmt::format("{}\u00a0{}", held ? "\u2713" : "\u2717", site.tenants[tenant].name));
    }
  }
  return fmt::format("{}", fmt::join(marks, " "));
}

Tile servers_tile(const Scenario& scenario, const Result& result) {
  const auto [at_night, at_peak] = servers_on(scenario, result.recording);
  return {
      fmt::format("Servers on, of {}", scenario.site.servers.size()),
      fmt::format("{} at peak", at_peak),
      fmt::format("{}{:.1f} on average", at_night ? fmt::format("{} at night, ", *at_night) : "",
                  result.score().server_hours / result.score().hours)};
}

}  // namespace

std::vector<Tile> site_tiles(const Scenario& scenario, const Evaluation& evaluation) {
  const Site& site = scenario.site;
  const Score& score = evaluation.verdict().score();
  std::vector<Tile> tiles{yearly_tile("Energy a year", "kWh", &Score::energy_kwh, evaluation)};
  if (site.price_per_kwh) {
    tiles.push_back(yearly_tile("Cost a year", site.currency, &Score::cost, evaluation));
  }
  if (site.co2_g_per_kwh) {
    tiles.push_back(yearly_tile("CO2 a year", "kg", &Score::co2_kg, evaluation));
  }
  if (!site.tenants.empty()) {
    tiles.push_back({"SLOs held", slos_held(score), each_slo(site, score)});
  }
  tiles.push_back(servers_tile(scenario, evaluation.verdict()));
  if (evaluation.lower_bound_kwh > 0 && score.slo_met) {
    const Score bound{.hours = score.hours, .energy_kwh = evaluation.lower_bound_kwh};
    tiles.push_back({"Lower bound", grouped_number(kwh_a_year(bound)) + " kWh",
                     fmt::format("a year; this takes {}% more",
                                 fixed_text(100 * (score.energy_kwh / bound.energy_kwh - 1), 0))});
  }
  return tiles;
}

}  // namespace edgewise
