#pragma once

#include <optional>
#include <span>
#include <vector>

#include "policy/policy.h"
#include "world/traffic/steady_load.h"

namespace edgewise {

struct Growth {
  double survived = 0;              // the largest rise tried under which every SLO held, as a share
  std::optional<double> missed_at;  // the next one; none if it survived them all
  std::vector<std::size_t> first_to_miss;
};

// The chosen policy on the held-out window again, with every tenant's demand raised alike. It
// changes no choice.
Growth growth_survived(const Scenario& scenario, const Policy& policy,
                       std::span<const SteadyLoad> steady, std::uint64_t seed);

}  // namespace edgewise
