#pragma once

#include <string_view>
#include <vector>

#include "planner/evaluate/evaluation.h"

namespace edgewise {

struct SavingStep {
  std::string_view key;
  std::string_view label;
  const Score* score;  // on the held-out window
};

// From today's settings to the plan, one change at a time. The evaluation is that of `plan`.
std::vector<SavingStep> saving_steps(const Evaluation& evaluation);

}  // namespace edgewise
