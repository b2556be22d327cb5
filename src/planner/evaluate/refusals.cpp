#include "planner/evaluate/refusals.h"

#include "model/scheduling/capacity.h"

namespace edgewise {

std::vector<Refusal> refusals_of(const Site& site, const SearchOptions& options) {
  std::vector<Refusal> refusals;
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    if (auto cause = why_impossible(site, site.tenants[tenant])) {
      refusals.push_back({{tenant}, std::move(*cause)});
    }
  }
  if (!refusals.empty()) {
    return refusals;
  }
  Site bounded = site;
  if (!may_lower_requests(options)) {
    for (Tenant& tenant : bounded.tenants) {
      tenant.pod.min_cpu_request = tenant.pod.cpu_request;
    }
  }
  return minimums_that_cannot_fit(bounded);
}

bool may_lower_requests(const SearchOptions& options) {
  return options.overcommit != std::set<std::string>{as_requested};
}

bool may_switch_off(const SearchOptions& options) {
  return options.power != std::set<std::string>{all_on};
}

}  // namespace edgewise
