#include <fmt/format.h>

#include "io/number_text.h"
#include "outputs/findings/findings.h"
#include "outputs/findings/saving_steps.h"
#include "outputs/report/sections.h"

namespace edgewise {
namespace {

std::string change_text(double kwh) {
  const std::string amount = fixed_text(kwh, 1);
  return amount == "0.0" ? " (no change)" : fmt::format(" ({}{})", kwh > 0 ? "+" : "", amount);
}

}  // namespace

std::optional<ReportSection> savings_section(const Scenario& /*scenario*/,
                                             const Evaluation& evaluation) {
  // A plan that misses may take less energy only because it leaves work undone.
  if (!evaluation.fitted || !evaluation.verdict().score().slo_met) {
    return std::nullopt;
  }
  const std::vector<SavingStep> steps = saving_steps(evaluation);
  BarChart chart;
  for (std::size_t at = 0; at < steps.size(); ++at) {
    const Score& score = *steps[at].score;
    const std::string change =
        at > 0 ? change_text(score.energy_kwh - steps[at - 1].score->energy_kwh) : "";
    const std::string slos =
        score.tenants.empty() ? "" : fmt::format(", {} SLOs held", slos_held(score));
    const Bar::Tone if_held = at + 1 == steps.size() ? Bar::Tone::best : Bar::Tone::plain;
    chart.bars.push_back({std::string(steps[at].label), score.energy_kwh,
                          fmt::format("{:.1f} kWh{}{}", score.energy_kwh, change, slos),
                          score.slo_met ? if_held : Bar::Tone::missed});
  }
  chart.bars.push_back({"No policy can go below", evaluation.lower_bound_kwh,
                        fmt::format("{:.1f} kWh", evaluation.lower_bound_kwh)});
  return ReportSection{
      .heading = "Where the saving comes from",
      .paragraphs =
          {"On the held-out window. Each step adds one change to those above it. Only servers that "
           "go off save much, and lower CPU requests let more of them go off."},
      .charts = {chart}};
}

}  // namespace edgewise
