#pragma once

#include <optional>

#include "planner/search.h"

namespace edgewise {

struct SiteSize {
  Site site;      // with the largest of its servers, or more like them
  Policy policy;  // which holds on them
};

// The fewest servers, all on, on which the past holds about as well as with room to spare.
// `found` is the search on the site as it is. Nothing if eight times the servers would not do.
std::optional<SiteSize> find_size(const Site& site, const History& past, const SearchResult& found,
                                  SearchOptions options);

}  // namespace edgewise
