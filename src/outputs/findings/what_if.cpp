#include "outputs/findings/what_if.h"

#include <fmt/format.h>

#include "outputs/findings/failures.h"
#include "outputs/findings/findings.h"

namespace edgewise {

std::string growth_sentence(const Site& site, const Growth& growth) {
  if (!growth.missed_at) {
    return fmt::format("Every SLO still holds with {} more demand, the most that was tried.",
                       format_percent(growth.survived));
  }
  return fmt::format(
      "{}With {} more demand, the SLO is missed by {}.",
      growth.survived > 0 ? fmt::format("Every SLO still holds with {} more demand. ",
                                        format_percent(growth.survived))
                          : "",
      format_percent(*growth.missed_at), fmt::join(tenant_names(site, growth.first_to_miss), ", "));
}

std::vector<std::string> what_if_sentences(const Scenario& scenario, const Evaluation& evaluation) {
  std::vector<std::string> sentences;
  if (evaluation.growth) {
    sentences.push_back(growth_sentence(scenario.site, *evaluation.growth));
  }
  if (!evaluation.failures.empty()) {
    sentences.push_back(failure_sentence(scenario, evaluation.failures.front()));
  }
  return sentences;
}

}  // namespace edgewise
