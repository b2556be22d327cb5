#pragma once

#include <optional>

#include "planner/search/search.h"

namespace edgewise {

// With the largest of its servers, or more like them. Servers that must stay on, or that are the
// only ones for some tenant, go last.
Scenario with_server_count(Scenario scenario, std::size_t count);

struct SiteSize {
  Scenario scenario;
  Policy policy;  // which holds on its servers
};

// The fewest servers, all on, on which the past holds about as well as with room to spare.
// `found` is the search on the site as it is. Nothing if eight times the servers would not do.
std::optional<SiteSize> find_size(const Scenario& scenario, const SearchResult& found,
                                  SearchOptions options);

}  // namespace edgewise
