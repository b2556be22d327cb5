#include "outputs/findings/what_if.h"
#include "outputs/report/sections.h"

namespace edgewise {

std::optional<ReportSection> headroom_section(const Scenario& scenario,
                                              const Evaluation& evaluation) {
  auto sentences = what_if_sentences(scenario, evaluation);
  if (sentences.empty()) {
    return std::nullopt;
  }
  return ReportSection{
      .heading = evaluation.verdict().score().slo_met ? "Headroom" : "What would mend it",
      .bullets = std::move(sentences)};
}

}  // namespace edgewise
