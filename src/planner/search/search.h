#pragma once

#include <vector>

#include "planner/search/search_options.h"

namespace edgewise {

struct SearchResult {
  std::vector<Candidate> candidates;
  // Positions among them.
  std::size_t tuned_hpa = 0;
  std::size_t rival = 0;
  std::size_t recommended = 0;
  std::vector<SteadyLoad> steady_loads;  // for any further replay in the fast world
};

// Fits each method on `past`, tries the results together, and picks one.
SearchResult search_policies(const Site& site, const History& past, const SearchOptions& options);

}  // namespace edgewise
