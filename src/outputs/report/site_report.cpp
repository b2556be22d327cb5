#include "outputs/report/site_report.h"

#include <fmt/format.h>

#include <array>

#include "outputs/findings/findings.h"
#include "outputs/findings/observed.h"
#include "outputs/report/sections.h"
#include "outputs/report/site_answers.h"
#include "outputs/report/site_tiles.h"

namespace edgewise {

// The sections, from the top of the page down. NAME stands for NAME_section, in sections/NAME.cpp.
// The list is a macro so that one line both declares a section and gives it its place.
#define EDGEWISE_SITE_SECTIONS(SECTION) \
  SECTION(observed)                     \
  SECTION(remedies)                     \
  SECTION(savings)                      \
  SECTION(changes)                      \
  SECTION(results)                      \
  SECTION(headroom)                     \
  SECTION(gap)                          \
  SECTION(advice)                       \
  SECTION(over_time)                    \
  SECTION(worst_hours)                  \
  SECTION(settings)                     \
  SECTION(calendar)                     \
  SECTION(autocorrelation)              \
  SECTION(candidates)                   \
  SECTION(workloads)                    \
  SECTION(assumptions)

#define EDGEWISE_DECLARE(name) SiteSection name##_section;
EDGEWISE_SITE_SECTIONS(EDGEWISE_DECLARE)

namespace {

#define EDGEWISE_ADDRESS(name) &name##_section,
constexpr std::array site_sections{EDGEWISE_SITE_SECTIONS(EDGEWISE_ADDRESS)};

}  // namespace

ReportPage site_report(const Scenario& scenario, const Evaluation& evaluation) {
  const Site& site = scenario.site;
  ReportPage page{.title = fmt::format("edgewise: {}", site.name),
                  .verdict = verdict_sentence(site, evaluation),
                  .verdict_is_good = evaluation.verdict().score().slo_met,
                  .answers = site_answers(scenario, evaluation),
                  .tiles = site_tiles(scenario, evaluation),
                  .time_zone = site.timezone};
  if (const auto caution = disagreement(site, evaluation)) {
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
