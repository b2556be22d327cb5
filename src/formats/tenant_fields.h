#pragma once

#include "formats/field.h"
#include "model/site.h"

namespace edgewise {

// Reads all of a tenant but its `demand`, and adds it to the scenario's site, with what had to be
// assumed.
void read_tenant(const Field& field, Scenario& scenario);

// The names of the servers that the tenant's `servers` and the groups' `dedicated` leave it.
std::vector<std::string> servers_open_to(const Site& site, const Tenant& tenant);

// The same as the site file would have it, with every default spelt out.
Json tenant_to_json(const Tenant& tenant);

}  // namespace edgewise
