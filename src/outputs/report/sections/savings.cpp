#include <fmt/format.h>

#include "outputs/findings/findings.h"
#include "outputs/findings/saving_steps.h"
#include "outputs/report/sections.h"

namespace edgewise {

std::optional<ReportSection> savings_section(const Scenario& /*scenario*/,
                                             const Evaluation& evaluation) {
  if (!evaluation.fitted) {
    return std::nullopt;
  }
  ReportSection section{
      .heading = "Where the saving comes from",
      .paragraphs = {"On the held-out window. Each step adds one change to those above it. Only "
                     "servers that go "
                     "off save much, and lower CPU requests let more of them go off."}};
  const Score* before = nullptr;
  for (const auto& [key, label, score] : saving_steps(evaluation)) {
    const std::string change =
        before ? fmt::format(" ({:+.1f})", score->energy_kwh - before->energy_kwh) : "";
    section.bars.push_back(
        {std::string(label), score->energy_kwh,
         fmt::format("{:.1f} kWh{}, {} SLOs held", score->energy_kwh, change, slos_held(*score))});
    before = score;
  }
  section.bars.push_back({"No policy can go below", evaluation.lower_bound_kwh,
                          fmt::format("{:.1f} kWh", evaluation.lower_bound_kwh)});
  return section;
}

}  // namespace edgewise
