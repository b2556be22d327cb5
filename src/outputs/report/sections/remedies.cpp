#include "outputs/report/sections.h"

namespace edgewise {

std::optional<ReportSection> remedies_section(const Scenario& /*scenario*/,
                                              const Evaluation& evaluation) {
  return section_of_site_changes(remedies_in_words(evaluation));
}

}  // namespace edgewise
