#pragma once

#include <string>
#include <vector>

#include "planner/search/search_options.h"

namespace edgewise {

// A change that only the operator can make, with the figures of a plan made with it.
struct SiteAdvice {
  std::string what;
  std::vector<std::string> set;  // arguments of --set
  bool slo_met = false;
  double energy_kwh = 0;  // on the held-out window
};

// Each piece of advice costs a whole search. It is given to a site with a hard topology spread that
// counts servers that are off.
std::vector<SiteAdvice> advice_for(const Scenario& scenario, const SearchOptions& options);

}  // namespace edgewise
