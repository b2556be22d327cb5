#include <fmt/format.h>

#include "outputs/report/sections.h"

namespace edgewise {

std::optional<ReportSection> section_of_site_changes(const std::optional<ChangesInWords>& words) {
  if (!words) {
    return std::nullopt;
  }
  ReportSection section{
      .heading = words->heading,
      .paragraphs = {
          "A plan was made with each of these changes. To see it, add "
          "the flags to your `edgewise plan` command. They change only what the site file says of "
          "the cluster, so apply such a plan only once the cluster is as it says."}};
  for (const auto& [sentences, flags] : words->useful) {
    section.bullets.push_back(fmt::format("{} `{}`", sentences, flags));
  }
  section.bullets.insert(section.bullets.end(), words->in_vain.begin(), words->in_vain.end());
  if (words->useful.empty()) {
    section.paragraphs.clear();
  }
  return section;
}

std::optional<ReportSection> advice_section(const Scenario& /*scenario*/,
                                            const Evaluation& evaluation) {
  return section_of_site_changes(advice_in_words(evaluation));
}

}  // namespace edgewise
