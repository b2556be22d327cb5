#include <fmt/format.h>

#include "io/timestamps.h"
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
  return ReportSection{
      .heading = "Each tenant's worst hour",
      .paragraphs = {"An SLO is a share of all requests in its window, so one hour may be far "
                     "worse and the SLO still hold. Times are UTC."},
      .tables = {table}};
}

}  // namespace edgewise
