#pragma once

#include "cli/flags/search_flags.h"
#include "cli/site_io.h"
#include "outputs/plan/plan_file.h"
#include "planner/evaluate/renewal.h"

namespace edgewise {

struct RenewalInputs {
  Scenario scenario;  // as its file gives it
  std::string running_text;
  std::vector<Millicores> requests;  // that its tenants' pods have now
  UnixTime judged_until = 0;
  bool chooses_requests = false;
  bool has_prometheus = false;  // apart from the site file's
};

// A new plan, and what decides whether it takes over, apart from the cluster.
struct RenewedPlan {
  StandalonePlan plan;
  OutputFiles files;  // plan.json, its report and summary, and the manifests
  RenewalCase facts;
  UnixTime held_out_start = 0;
  UnixTime held_out_end = 0;
};

// Makes one plan, and replays the running one on the same held-out days. The search has the running
// plan's choices, but for those that are `given`. Throws std::runtime_error if the site allows no
// plan.
RenewedPlan renew_plan(RenewalInputs inputs, const SearchFlags& given, std::uint64_t seed);

RunningPlan as_running(const StandalonePlan& plan);

}  // namespace edgewise
