#include "outputs/report/autocorrelation_report.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace edgewise {

Json autocorrelation_to_json(const Autocorrelation& autocorrelation) {
  return {{"control_delay_s", autocorrelation.control_delay_s},
          {"lag_s", autocorrelation.lag_s},
          {"autocorrelation", autocorrelation.value ? Json(*autocorrelation.value) : Json()},
          {"reacting_works", autocorrelation.reacting_works()}};
}

Json autocorrelations_to_json(const Scenario& scenario) {
  const History past = past_of(scenario.history, scenario.held_out);
  Json json;
  for (std::size_t tenant = 0; tenant < past.demand.size(); ++tenant) {
    json[scenario.site.tenants[tenant].name] =
        autocorrelation_to_json(autocorrelation_at_delay(scenario.site, past, tenant));
  }
  return json;
}

ReportSection autocorrelation_section(const Scenario& scenario) {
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

}  // namespace edgewise
