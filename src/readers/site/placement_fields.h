#pragma once

#include "io/field.h"
#include "model/site.h"

namespace edgewise {

// One of the site's groups by its name, or a list of them.
std::vector<std::string> read_server_groups(const Field& field, const Site& site);

// A tenant's keys that say where its pods may run and how they may be moved. `tenants` has the
// names of all of the site's.
void read_placement(const Field& field, const std::vector<std::string_view>& tenants,
                    Scenario& scenario, Tenant& tenant);
void add_placement_to_json(const Tenant& tenant, Json& json);

}  // namespace edgewise
