#pragma once

#include "planner/evaluate/running_plan.h"

namespace edgewise {

// The part of the held-out window that comes after `used_until`, up to which the days have fitted
// or judged a plan already. Nothing if that is less than half of it.
std::optional<Window> unused_held_out(const Scenario& scenario, UnixTime used_until);

// As `plan`, with no headroom. If `requests` are given, the plan keeps them as far as the site's
// floors allow, and says that they came from the method `overcommit`.
Evaluation plan_anew(const Scenario& scenario, SearchOptions options,
                     const std::optional<std::vector<Millicores>>& requests,
                     const std::string& overcommit);

struct RenewalCase {
  Score renewed;                 // these two are of the same held-out days and seed
  std::optional<Score> running;  // none if it cannot even start on today's site
  Objective objective = Objective::energy;
  bool has_unused_days = true;
  bool is_for_another_site = false;  // the running plan
  Seconds fitted_s = 0;              // how much history each plan was fitted on
  Seconds running_fitted_s = 0;
  // What else needs a person, such as a change to a pod. Each is a clause.
  std::vector<std::string> obstacles;
};

struct RenewalVerdict {
  bool takes_over = false;
  bool needs_attention = false;  // it waits, and the running plan is not good enough
  std::string why;               // a clause, with no figure of the held-out days
};

// A new plan takes over only if it holds every SLO, if it beats the running plan or that one
// misses, and if nothing stands in its way. One that has seen less than a week does not replace a
// plan that has seen more and holds.
RenewalVerdict judge_renewal(const Site& site, const RenewalCase& facts);

}  // namespace edgewise
