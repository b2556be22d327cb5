#include "cli/site_workloads.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "io/json_text.h"
#include "outputs/plan/plan_file.h"
#include "outputs/plan/summary.h"

namespace edgewise {

bool host_workloads(const CommonOptions& common, const HostingOptions& options,
                    const std::optional<std::string>& plan_file, Scenario& scenario) {
  if (scenario.workloads.empty()) {
    return true;
  }
  try {
    apply_hosting(
        plan_file ? read_planned_hosting(*plan_file, scenario) : plan_hosting(scenario, options),
        scenario);
    return true;
  } catch (const UnplaceableWorkloads& cause) {
    fmt::print(stderr, "No place for the workloads: {}.\n", cause.what());
    if (common.json) {
      fmt::print("{}", json_text(infeasible_summary(scenario, {{"workloads", cause.what()}})));
    }
    return false;
  }
}

}  // namespace edgewise
