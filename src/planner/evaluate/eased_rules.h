#pragma once

#include <optional>
#include <vector>

#include "planner/evaluate/site_change.h"
#include "policy/tuning/past.h"

namespace edgewise {

// The operator's rules that may cost energy. Each is eased at once for all the tenants or servers
// that it concerns, as one tenant's pods alone seldom free a server. Tenants that a plan keeps as
// they are keep their counts. Nothing here looks at the held-out window.

// One change for each kind of rule that the site has, but for its SLOs. Any of them go together.
std::vector<SiteChange> eased_rules(const Scenario& scenario);

// For the tenants whose load took more than their fewest pods in `fitted`, the plan's own trial.
std::optional<SiteChange> eased_slos(const Scenario& scenario, const SiteTrial& fitted);

}  // namespace edgewise
