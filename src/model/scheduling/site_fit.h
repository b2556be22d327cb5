#pragma once

#include "model/scheduling/fit.h"
#include "model/site.h"

namespace edgewise {

// Whether the server is open to the tenant, however large its pods are.
bool is_open_to(const Tenant& tenant, const Server& server);

// Whether it is also large enough for one of them.
bool may_run_on(const Tenant& tenant, const Server& server);

// The site's rules, with its servers as the nodes and its tenants as the kinds.
Fit fit_of(const Site& site);

// Every server on, with no tenant's pod on it.
std::vector<ServerObservation> empty_servers(const Site& site);

}  // namespace edgewise
