#pragma once

#include <optional>
#include <string>

#include "cli/command.h"
#include "planner/hosting/hosting.h"

namespace edgewise {

// Puts the site's workloads, if it has any, where `plan_file` says, or else places them. If they do
// not fit it says why and returns false.
bool host_workloads(const CommonOptions& common, const HostingOptions& options,
                    const std::optional<std::string>& plan_file, Scenario& scenario);

}  // namespace edgewise
