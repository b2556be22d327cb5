#include "outputs/findings/observed.h"

#include <fmt/format.h>

#include "outputs/findings/findings.h"

namespace edgewise {

std::optional<std::string> disagreement(const Site& site, const Evaluation& evaluation) {
  const std::vector<std::string> names =
      tenant_names(site, evaluation.model_check.tenants_that_disagree());
  if (names.empty()) {
    return std::nullopt;
  }
  const bool is_one = names.size() == 1;
  const std::string consequence =
      evaluation.fitted
          ? fmt::format(
                "The plan keeps {} own scaling and requests, and {} figures here "
                "cannot be trusted. Check `service` (see `edgewise calibrate`) and `current`.",
                is_one ? "its" : "their", is_one ? "its" : "their")
          : "Check `service` (see `edgewise calibrate`) and `current` before you trust what "
            "follows.";
  return fmt::format("The replay of today's settings disagrees with what was observed for {}. {}",
                     fmt::join(names, ", "), consequence);
}

TextTable observed_table(const Site& site, const ModelCheck& check) {
  TextTable table{.headings = {"Tenant", "Figure", "Observed", "Replayed", "Agree"}};
  for (const ObservedFigure& figure : check.figures) {
    table.rows.push_back({site.tenants[figure.tenant].name, std::string(figure.key),
                          fmt::format("{:.5g}", figure.observed),
                          figure.replayed ? fmt::format("{:.5g}", *figure.replayed) : "",
                          figure.agrees ? "yes" : "NO"});
  }
  return table;
}

}  // namespace edgewise
