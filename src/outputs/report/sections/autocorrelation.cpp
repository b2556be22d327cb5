#include "planner/evaluate/autocorrelation.h"

#include <fmt/format.h>

#include "outputs/report/sections.h"

namespace edgewise {

ReportSection autocorrelation_of_demand(const Scenario& scenario) {
  const History past = past_of(scenario.history, scenario.held_out);
  TextTable table{
      .headings = {"Tenant", "Control delay", "Measured at", "Autocorrelation", "Reacting"}};
  for (std::size_t tenant = 0; tenant < past.demand.size(); ++tenant) {
    const Autocorrelation found = autocorrelation_at_delay(scenario.site, past, tenant);
    table.rows.push_back({scenario.site.tenants[tenant].name,
                          format_duration(found.control_delay_s), format_duration(found.lag_s),
                          found.value ? fmt::format("{:.3f}", *found.value) : "-",
                          found.reacting_works() ? "can work" : "comes too late"});
  }
  return {.heading = "Can reacting work?",
          .paragraphs = {fmt::format(
              "New pods answer the demand of one control delay ago. If the demand's "
              "autocorrelation at that delay is under {}, it has by then moved on, and the tenant "
              "needs spare pods or a forecast. Changes faster than the demand's own interval do "
              "not show here.",
              Autocorrelation::enough)},
          .tables = {table}};
}

std::optional<ReportSection> autocorrelation_section(const Scenario& scenario,
                                                     const Evaluation& evaluation) {
  return evaluation.fitted ? std::optional(autocorrelation_of_demand(scenario)) : std::nullopt;
}

}  // namespace edgewise
