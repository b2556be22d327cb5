#pragma once

#include <vector>

#include "model/scheduling/minimum_replicas.h"
#include "planner/search/search_options.h"

namespace edgewise {

// Why a search with these options could find no plan for the site. Empty if it might.
std::vector<Refusal> refusals_of(const Site& site, const SearchOptions& options);

// What the flags leave open to the search.
bool may_lower_requests(const SearchOptions& options);
bool may_switch_off(const SearchOptions& options);

}  // namespace edgewise
