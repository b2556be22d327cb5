// `none`: pods reserve what the site file says.
#include "policy/overcommit/pod_use.h"

namespace edgewise {

OvercommitMethod no_overcommit() {
  return {.name = as_requested, .fit = [](const SitePast& past) {
            return RequestSets{requests_for(past, [](std::size_t /*tenant*/) { return never; })};
          }};
}

}  // namespace edgewise
