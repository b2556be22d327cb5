#include "outputs/findings/saving_steps.h"

#include <algorithm>

namespace edgewise {

std::vector<SavingStep> saving_steps(const Evaluation& evaluation) {
  const auto result = [&](std::string_view key) -> const Result& {
    return *std::ranges::find(evaluation.results, key, &Result::key);
  };
  const bool switches_servers = evaluation.verdict().policy.power.method != all_on;
  const Result& baseline = result(switches_servers ? "tuned_hpa_power" : "tuned_hpa");
  std::vector<SavingStep> steps{{"current", "Today's settings", &result("current").score()},
                                {"tuning", "Tune the HPAs", &result("tuned_hpa").score()}};
  if (switches_servers) {
    steps.push_back({"power", "Switch spare servers off",
                     evaluation.power_alone ? &*evaluation.power_alone : &baseline.score()});
    if (evaluation.power_alone) {
      steps.push_back({"overcommit", "Lower the CPU requests", &baseline.score()});
    }
  }
  if (evaluation.verdict().policy != baseline.policy) {
    steps.push_back({"methods", "Use the plan's own methods", &evaluation.verdict().score()});
  }
  return steps;
}

}  // namespace edgewise
