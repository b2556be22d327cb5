#pragma once

#include "planner/evaluate/evaluation.h"

namespace edgewise {

// A plan that was made for a site as it once was.
struct RunningPlan {
  Site site;  // as its file gave it then
  Policy policy;
  UnixTime fitted_end = 0;
};

// The CPU requests that the site's pods have if the plan is applied.
std::vector<Millicores> requests_under(const RunningPlan& running, const Site& site);

// The held-out window of today's site, with pods of these `requests`, under a controller that knows
// only what the plan says: it has the old service times and rules, and never switches off a server
// that is new. A tenant that is new runs under its own settings. Throws ValueError if the plan's
// methods cannot start on the site.
struct RunningReplay {
  Scenario scenario;  // in which the tenants that the plan leaves alone are kept
  Result result;
};
RunningReplay replay_as_running(Scenario scenario, const RunningPlan& running,
                                const std::vector<Millicores>& requests, std::uint64_t seed);

// Whether the operator's rules, or the tenants or servers, are no longer those of the plan.
bool is_for_another_site(const RunningPlan& running, const Site& site);

}  // namespace edgewise
