#pragma once

#include <vector>

#include "io/field.h"
#include "model/site.h"

namespace edgewise {

inline constexpr int most_servers = 2000;
inline constexpr std::string_view default_group_name = "edge";

// Reads a site file's `servers`, and gives each group's servers: edge-1, edge-2, ... or its
// `nodes`. A group may be dedicated to one of `tenants`.
std::vector<Server> read_servers(const Field& groups, const std::vector<std::string_view>& tenants);

// The same list as the site file would have it.
Json servers_to_json(const std::vector<Server>& servers);

}  // namespace edgewise
