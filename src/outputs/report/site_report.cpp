#include "outputs/report/site_report.h"

#include <fmt/format.h>

#include <array>

#include "outputs/findings/findings.h"
#include "outputs/findings/observed.h"
#include "outputs/report/sections.h"

namespace edgewise {

// The sections, from the top of the page down. NAME stands for NAME_section, in sections/NAME.cpp.
// The list is a macro so that one line both declares a section and gives it its place.
#define EDGEWISE_SITE_SECTIONS(SECTION) \
  SECTION(observed)                     \
  SECTION(what_to_apply)                \
  SECTION(savings)                      \
  SECTION(results)                      \
  SECTION(headroom)                     \
  SECTION(over_time)                    \
  SECTION(worst_hours)                  \
  SECTION(settings)                     \
  SECTION(autocorrelation)              \
  SECTION(candidates)                   \
  SECTION(workloads)                    \
  SECTION(assumptions)

#define EDGEWISE_DECLARE(name) SiteSection name##_section;
EDGEWISE_SITE_SECTIONS(EDGEWISE_DECLARE)

namespace {

#define EDGEWISE_ADDRESS(name) &name##_section,
constexpr std::array site_sections{EDGEWISE_SITE_SECTIONS(EDGEWISE_ADDRESS)};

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

}  // namespace

ReportPage site_report(const Scenario& scenario, const Evaluation& evaluation) {
  const Site& site = scenario.site;
  ReportPage page{.title = fmt::format("edgewise: {}", site.name),
                  .verdict = verdict_sentence(site, evaluation),
                  .verdict_is_good = evaluation.verdict().score().slo_met,
                  .tiles = verdict_tiles(site, evaluation)};
  if (const auto caution = disagreement(observed_figures(site, evaluation))) {
    page.verdict = fmt::format("{} {}", *caution, page.verdict);
    page.verdict_is_good = false;
  }
  for (SiteSection* const make_section : site_sections) {
    if (auto section = make_section(scenario, evaluation)) {
      page.sections.push_back(std::move(*section));
    }
  }
  return page;
}

}  // namespace edgewise
