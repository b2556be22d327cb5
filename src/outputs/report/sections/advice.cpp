#include "outputs/findings/what_if.h"
#include "outputs/report/sections.h"

namespace edgewise {

std::optional<ReportSection> advice_section(const Scenario& /*scenario*/,
                                            const Evaluation& evaluation) {
  if (!evaluation.advice || evaluation.advice->empty()) {
    return std::nullopt;
  }
  ReportSection section{.heading = "What could save more"};
  for (const SiteAdvice& advice : *evaluation.advice) {
    section.bullets.push_back(advice_sentence(advice, evaluation.verdict().score()));
  }
  return section;
}

}  // namespace edgewise
