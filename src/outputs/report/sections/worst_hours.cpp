#include <fmt/format.h>

#include "io/number_text.h"
#include "outputs/findings/findings.h"
#include "outputs/report/sections.h"
#include "planner/evaluate/diagnosis.h"

namespace edgewise {

std::optional<ReportSection> worst_hours_section(const Scenario& scenario,
                                                 const Evaluation& evaluation) {
  if (scenario.site.tenants.empty()) {
    return std::nullopt;
  }
  const Result& result = evaluation.verdict();
  const Site site = with_cpu_requests(scenario.site, result.policy);
  TextTable table{.headings = {"Hour from", "Tenant", "Late or lost", "Cause"}};
  std::vector<std::string> without_a_miss;
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    const TenantScore& score = result.score().tenants[tenant];
    if (score.worst_hour_within >= 1) {
      without_a_miss.push_back(site.tenants[tenant].name);
      continue;
    }
    const Window hour{.start = score.worst_hour_start, .end = score.worst_hour_start + hour_s};
    table.rows.push_back(
        {describe_time(scenario, hour.start), site.tenants[tenant].name,
         share_text(1 - score.worst_hour_within),
         "In that hour, " + cause_of_miss(site, result.policy, tenant, result.recording, hour)});
    table.links.push_back(
        zoom_link(scenario.history.start + hour.start, scenario.history.start + hour.end));
  }
  ReportSection section{.heading = "Each tenant's worst hour"};
  if (!table.rows.empty()) {
    section.paragraphs.push_back(fmt::format(
        "An SLO is a share of all requests in its window, so one hour may be far worse and the SLO "
        "still hold. Times are in {}; choose one to zoom the plots to that hour.",
        site.timezone));
    section.tables = {table};
  }
  if (!without_a_miss.empty()) {
    section.paragraphs.push_back(fmt::format("No request was late or lost for {}.",
                                             list_text(without_a_miss, without_a_miss.size())));
  }
  return section;
}

}  // namespace edgewise
