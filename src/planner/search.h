#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "planner/candidate.h"

namespace edgewise {

using Progress = std::function<void(const std::string&)>;  // may be called from any thread

struct SearchOptions {
  // The methods that may be recommended; an empty set allows all.
  std::set<std::string> scale;
  std::set<std::string> share;
  std::set<std::string> overcommit;
  std::set<std::string> power;
  Objective objective = Objective::energy;
  std::uint64_t seed = 1;
  Progress progress = [](const std::string& /*line*/) {};
};

struct SearchResult {
  std::vector<Candidate> candidates;
  // Positions among them.
  std::size_t tuned_hpa = 0;
  std::size_t rival = 0;
  std::size_t recommended = 0;
};

// Fits each method on `past`, tries the results together, and picks one.
SearchResult search_policies(const Site& site, const History& past, const SearchOptions& options);

// Whether any server could ever be off.
bool can_switch_off(const Site& site);

}  // namespace edgewise
