#include <fmt/format.h>

#include <map>

#include "outputs/report/sections.h"

namespace edgewise {

std::optional<ReportSection> assumptions_section(const Scenario& scenario,
                                                 const Evaluation& /*evaluation*/) {
  ReportSection section{
      .heading = "What this rests on",
      .paragraphs = {"These are simulated figures. The model leaves out network "
                     "delay, cache and memory-bandwidth interference, frequency scaling and calls "
                     "between tenants."},
      .bullets = scenario.warnings};
  if (!scenario.site.other_pods.empty()) {
    section.paragraphs.emplace_back(
        "The lower bound leaves out the energy of other pods, so less is left to save than it "
        "shows.");
  }
  std::map<std::string, std::string> keys_by_place;
  for (const std::string& path : scenario.assumed) {
    const std::size_t dot = path.rfind('.');
    std::string& keys = keys_by_place[path.substr(0, dot)];
    keys.append(keys.empty() ? "" : ", ").append(path, dot + 1);
  }
  for (const auto& [place, keys] : keys_by_place) {
    section.bullets.push_back(fmt::format("{} takes the defaults for {}", place, keys));
  }
  return section;
}

}  // namespace edgewise
