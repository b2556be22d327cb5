#pragma once

#include <filesystem>

#include "planner/evaluate/evaluation.h"

namespace edgewise {

// `plan.json`: the policy, and the settings of the site that it was fitted for. Of the held-out
// window it holds only when that ends, so that those days judge no second plan.
Json plan_to_json(const Scenario& scenario, const Window& fitted, const Policy& policy);

// The plan's `expected`: figures of the fitted window, which the controller compares with live
// ones.
Json expectations_to_json(const Scenario& scenario, const Evaluation& evaluation);

// A plan with the site that it holds.
struct StandalonePlan {
  struct Expected {
    double peak_rate = never;
    std::optional<double> budget_spent;  // in its worst days
  };

  Site as_written;
  Site site;  // with the plan's CPU requests
  Policy policy;
  UnixTime history_start = 0;  // from which the controller's time is counted
  std::optional<Watts> expected_saving;
  std::optional<Watts> expected_watts;  // the mean of the whole site
  std::vector<Expected> expected;       // for each tenant
  UnixTime fitted_end = 0;
  UnixTime held_out_end = 0;  // `fitted_end`, if the plan does not say
  Json search;                // the operator's choices for the search; null if it does not say
  std::string fingerprint;
  std::string checksum;  // unlike the fingerprint, it is the same in every release
};

// Throws InputError.
StandalonePlan read_standalone_plan(const std::filesystem::path& path);
// The same for a plan's text. `source` is what the messages call it.
StandalonePlan parse_standalone_plan(const std::string& text, const std::filesystem::path& source);

inline constexpr std::size_t plan_limit_mib = 64;

// The plan's policy, for the tenants of `site` by name. Throws InputError if the plan is damaged,
// newer than this program, or lacks one of them.
Policy read_plan_file(const std::filesystem::path& path, const Site& site);

// Where the plan puts the scenario's workloads. Throws InputError as `read_plan_file` does.
Hosting read_planned_hosting(const std::filesystem::path& path, const Scenario& scenario);

}  // namespace edgewise
