#pragma once

#include "outputs/report/report_page.h"
#include "planner/evaluate/evaluation.h"

namespace edgewise {

// From today's settings to the plan, one change at a time, each replayed on the held-out window.
struct SavingStep {
  std::string_view key;
  std::string_view label;
  const Score* score;
};

// None unless the evaluation is a plan's.
std::vector<SavingStep> saving_steps(const Evaluation& evaluation);
Json savings_to_json(const std::vector<SavingStep>& steps);
ReportSection savings_section(const Evaluation& evaluation);

}  // namespace edgewise
