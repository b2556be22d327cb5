#pragma once

#include <string>
#include <vector>

#include "planner/evaluate/model_check.h"
#include "planner/search/search_options.h"

namespace edgewise {

// A change that only the operator can make, with the figures of a plan made with it.
struct SiteAdvice {
  std::string what;
  std::vector<std::string> set;  // arguments of --set
  bool slo_met = false;
  double energy_kwh = 0;  // on the held-out window
};

// Each piece of advice costs a whole search, and the best comes first. It is given to a site with a
// hard topology spread that counts servers that are off, and to one with tenants whose model fails
// the check. `scenario` is as the site file has it.
std::vector<SiteAdvice> advice_for(const Scenario& scenario, const ModelCheck& check,
                                   const SearchOptions& options);

}  // namespace edgewise
