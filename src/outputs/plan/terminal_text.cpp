#include "outputs/plan/terminal_text.h"

#include <fmt/format.h>

#include "outputs/findings/below_minimum.h"
#include "outputs/findings/findings.h"
#include "outputs/findings/gap.h"
#include "outputs/findings/hosts.h"
#include "outputs/findings/observed.h"
#include "outputs/findings/site_changes.h"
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

// The flags have a line to themselves, so that they are easy to copy.
std::string changes_text(const std::optional<ChangesInWords>& words) {
  if (!words) {
    return "";
  }
  std::string text = fmt::format("\n{}:\n", words->heading);
  for (const auto& [sentences, flags] : words->useful) {
    text += fmt::format("- {}\n    {}\n", sentences, flags);
  }
  for (const std::string& sentence : words->in_vain) {
    text += fmt::format("- {}\n", sentence);
  }
  return text + '\n';
}

}  // namespace

std::string terminal_text(const Scenario& scenario, const Evaluation& evaluation) {
  const Site& site = scenario.site;
  std::string text = fmt::format(
      "{}, held out: {}\n\n{}{}\n{}\n{}\n", site.name, describe_window(scenario, scenario.held_out),
      observed_text(site, evaluation), to_text(results_table(site, evaluation)),
      to_text(tenants_table(site, evaluation.verdict())), verdict_sentence(site, evaluation));
  for (const std::string& warning : below_minimum_warnings(scenario, evaluation.verdict())) {
    text += fmt::format("Warning: {}\n", warning);
  }
  if (evaluation.why_no_saving) {
    text += no_saving_sentence(evaluation) + '\n';
  }
  for (const auto& lines : {remarks(scenario, evaluation), gap_sentences(evaluation),
                            what_if_sentences(scenario, evaluation)}) {
    for (const std::string& line : lines) {
      text += line + '\n';
    }
  }
  if (!scenario.hosting.hosts.empty()) {
    text += fmt::format("\n{}\n{}\n", to_text(hosts_table(scenario)), hosting_sentence(scenario));
  }
  return text + changes_text(remedies_in_words(evaluation)) +
         changes_text(advice_in_words(evaluation));
}

}  // namespace edgewise
