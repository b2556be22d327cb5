// `searched`: requests at the pods' mean use and at half of it, unless the scalers propose their
// own. The search judges each set by its replay.
#include "policy/overcommit/pod_use.h"
#include "policy/registry.h"

namespace edgewise {
namespace {

RequestSets fit_searched(const SitePast& past) {
  RequestSets options = site_fitting_of(past.policy()).requests_to_search(past);
  if (!options.empty()) {
    return options;
  }
  for (const double share : {0.5, 1.0}) {
    options.push_back(
        requests_for(past, [&](std::size_t tenant) { return share * mean_pod_use(past, tenant); }));
  }
  return options;
}

}  // namespace

OvercommitMethod searched_overcommit() {
  return {.name = searched_requests,
          .meaning = "the best of several low requests",
          .fit = fit_searched,
          .is_a_search = true};
}

}  // namespace edgewise
