#pragma once

#include <filesystem>

#include "policy/policy.h"

namespace edgewise {

// `plan.json`: the policy, and the settings of the site that it was fitted for. It holds nothing
// from the held-out window.
Json plan_to_json(const Scenario& scenario, const Window& fitted, const Policy& policy);

// The plan's policy, for the tenants of `site` by name. Throws InputError if the plan is damaged,
// newer than this program, or lacks one of them.
Policy read_plan_file(const std::filesystem::path& path, const Site& site);

// Where it puts the scenario's workloads. Throws InputError likewise.
Hosting read_planned_hosting(const std::filesystem::path& path, const Scenario& scenario);

}  // namespace edgewise
