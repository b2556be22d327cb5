#include "outputs/report/savings.h"

#include <fmt/format.h>

#include <algorithm>

#include "outputs/report/findings.h"

namespace edgewise {

std::vector<SavingStep> saving_steps(const Evaluation& evaluation) {
  if (!evaluation.fitted) {
    return {};
  }
  const auto result = [&](std::string_view key) -> const Result& {
    return *std::ranges::find(evaluation.results, key, &Result::key);
  };
  const Result& rival = result("tuned_hpa_power");
  std::vector<SavingStep> steps{
      {"current", "Today's settings", &result("current").score()},
      {"tuning", "Tune the HPAs", &result("tuned_hpa").score()},
      {"power", "Switch spare servers off",
       evaluation.power_alone ? &*evaluation.power_alone : &rival.score()}};
  if (evaluation.power_alone) {
    steps.push_back({"overcommit", "Lower the CPU requests", &rival.score()});
  }
  if (evaluation.verdict().policy != rival.policy) {
    steps.push_back({"methods", "Use the plan's own methods", &evaluation.verdict().score()});
  }
  return steps;
}

Json savings_to_json(const std::vector<SavingStep>& steps) {
  Json json = Json::array();
  for (std::size_t at = 1; at < steps.size(); ++at) {
    const Score& score = *steps[at].score;
    json.push_back({{"step", steps[at].key},
                    {"energy_kwh", score.energy_kwh},
                    {"saved_kwh", steps[at - 1].score->energy_kwh - score.energy_kwh},
                    {"slo_met", score.slo_met}});
  }
  return json;
}

ReportSection savings_section(const Evaluation& evaluation) {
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
