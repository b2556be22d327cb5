#pragma once

#include <optional>
#include <vector>

#include "planner/replay/score.h"
#include "policy/policy.h"

namespace edgewise {

// The chosen policy on the held-out window again, with one thing changed. It changes no choice.

struct Growth {
  double survived = 0;              // the largest rise tried under which every SLO held, as a share
  std::optional<double> missed_at;  // the next one; none if it survived them all
  std::vector<std::size_t> first_to_miss;
};

// Every tenant's demand is raised alike.
Growth growth_survived(const Scenario& scenario, const Policy& policy, std::uint64_t seed);

}  // namespace edgewise
