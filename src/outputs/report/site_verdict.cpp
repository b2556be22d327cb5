#include "outputs/report/site_verdict.h"

#include <fmt/format.h>

#include "outputs/report/findings.h"
#include "outputs/report/tariff.h"
#include "outputs/report/what_if_text.h"

namespace edgewise {
namespace {

// `per_kwh` of the unit, for a year under the verdict's policy and under today's.
Tile yearly_tile(std::string label, std::string_view unit, double per_kwh,
                 const Evaluation& evaluation) {
  const auto amount = [&](const Result& result) {
    return fmt::format("{}{}{}", grouped_number(per_kwh * kwh_a_year(result.score())),
                       unit.empty() ? "" : " ", unit);
  };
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

}  // namespace

std::vector<Tile> verdict_tiles(const Site& site, const Evaluation& evaluation) {
  const Score& score = evaluation.verdict().score();
  std::vector<Tile> tiles{yearly_tile("Energy a year", "kWh", 1, evaluation)};
  if (site.price_per_kwh) {
    tiles.push_back(yearly_tile("Cost a year", site.currency, *site.price_per_kwh, evaluation));
  }
  if (site.co2_g_per_kwh) {
    tiles.push_back(yearly_tile("CO2 a year", "kg", *site.co2_g_per_kwh / 1e3, evaluation));
  }
  if (!site.tenants.empty()) {
    tiles.push_back({"SLOs held", slos_held(score), each_slo(site, score)});
  }
  tiles.push_back({"Servers on", fmt::format("{:.1f}", score.server_hours / score.hours),
                   fmt::format("of {}, on average", site.servers.size())});
  if (evaluation.lower_bound_kwh > 0 && score.slo_met) {
    tiles.push_back(
        {"Above the lower bound",
         fmt::format("{:.0f}%", 100 * (score.energy_kwh / evaluation.lower_bound_kwh - 1)),
         fmt::format("of {} kWh a year",
                     grouped_number(evaluation.lower_bound_kwh / score.hours * 365 * 24))});
  }
  return tiles;
}

ReportSection what_to_apply(const Site& site, const Evaluation& evaluation) {
  const Policy& policy = evaluation.verdict().policy;
  ReportSection section{.heading = "What to apply"};
  if (!evaluation.verdict().score().slo_met) {
    section.bullets = {"Nothing yet. Mend the causes under Results, and plan again."};
    return section;
  }
  section.bullets = {fmt::format(
      "{}: `edgewise apply plan.json`, or the component in `manifests` where Git holds the objects",
      policy.cpu_requests == current_policy(site).cpu_requests
          ? "The autoscalers' settings"
          : "The autoscalers' settings and lower CPU requests, which restart their pods")};
  if (needs_controller(policy)) {
    section.bullets.push_back(fmt::format(
        "The controller, at first without its flags: `edgewise run plan.json --apply {}`",
        policy.power.method == all_on ? "scale" : "scale,power --power-hook PROGRAM"));
  }
  if (const auto keys = missing_queries(site, policy); !keys.empty()) {
    section.bullets.insert(
        section.bullets.begin(),
        fmt::format(
            "First add the {} queries that the controller needs, such as {}, and plan again",
            keys.size(), keys.front()));
  }
  return section;
}

}  // namespace edgewise
