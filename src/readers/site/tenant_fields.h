#pragma once

#include "io/field.h"
#include "model/site.h"

namespace edgewise {

// Reads all of a tenant but its `demand`, and adds it to the scenario's site, with what had to be
// assumed.
void read_tenant(const Field& field, const std::vector<std::string_view>& all_names,
                 Scenario& scenario);

// The tenant as the site file would have it, with every default spelt out.
Json tenant_to_json(const Tenant& tenant);

}  // namespace edgewise
