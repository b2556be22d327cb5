#include "outputs/plan/terminal_text.h"

#include <fmt/format.h>

#include "outputs/findings/findings.h"
#include "outputs/findings/hosts.h"
#include "outputs/findings/observed.h"
#include "outputs/findings/what_if.h"

namespace edgewise {
namespace {

std::string observed_text(const Site& site, const Evaluation& evaluation) {
  if (evaluation.model_check.figures.empty()) {
    return "";
  }
  return fmt::format(
      "{}{}\n\n", to_text(observed_table(site, evaluation.model_check)),
      disagreement(site, evaluation)
          .value_or("The replay of today's settings agrees with what was observed."));
}

}  // namespace

std::string terminal_text(const Scenario& scenario, const Evaluation& evaluation) {
  const Site& site = scenario.site;
  std::string text = fmt::format(
      "{}, held out: {}\n\n{}{}\n{}\n{}\n", site.name, describe_window(scenario, scenario.held_out),
      observed_text(site, evaluation), to_text(results_table(evaluation)),
      to_text(tenants_table(site, evaluation.verdict())), verdict_sentence(site, evaluation));
  for (const auto& lines :
       {remarks(scenario, evaluation), what_if_sentences(scenario, evaluation)}) {
    for (const std::string& line : lines) {
      text += line + '\n';
    }
  }
  if (!scenario.hosting.hosts.empty()) {
    text += fmt::format("\n{}\n{}\n", to_text(hosts_table(scenario)), hosting_sentence(scenario));
  }
  return text;
}

}  // namespace edgewise
