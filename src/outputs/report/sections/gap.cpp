#include "outputs/findings/gap.h"

#include <fmt/format.h>

#include "io/number_text.h"
#include "outputs/report/sections.h"

namespace edgewise {

std::optional<ReportSection> gap_section(const Scenario& scenario, const Evaluation& evaluation) {
  ReportSection section{.heading = "What keeps each server on",
                        .tables = {server_reasons_table(scenario.site, evaluation.gap)}};
  BarChart chart{.title = "Above the lower bound"};
  for (const auto& [cause, kwh] : gap_causes(evaluation)) {
    if (const std::string amount = fixed_text(kwh, 2); amount != "0.00") {
      chart.bars.push_back(
          {fmt::format("For {}", wording_of(cause).words), std::max(0.0, kwh), amount + " kWh"});
    }
  }
  if (!chart.bars.empty()) {
    const double energy_kwh = evaluation.verdict().score().energy_kwh;
    section.paragraphs.push_back(fmt::format(
        "The held-out window takes {:.2f} kWh, which is {} above the lower bound. The bars add up "
        "to that. The bound knows the demand to come and spends each SLO's whole allowance, so no "
        "real policy reaches it.",
        energy_kwh, fixed_text(energy_kwh - evaluation.lower_bound_kwh, 2)));
    section.charts = {chart};
  }
  section.paragraphs.emplace_back(
      "In each minute, a server is on for the first need that the servers before it leave unmet. "
      "Those that cannot go off come first, and then the most efficient. Headroom is room for "
      "load and pods that may come. The tenants in brackets had most to do with a need.");
  return section;
}

}  // namespace edgewise
