// `none`: pods reserve what the site file says.
#include "policy/overcommit/pod_use.h"

namespace edgewise {

OvercommitMethod no_overcommit() {
  return {
      .name = as_requested,
      .meaning = "today's CPU requests",
      .fit =
          [](const SitePast& past) {
            return RequestSets{requests_for(past, [](std::size_t /*tenant*/) { return never; })};
          },
      .for_workloads = "none"};
}

}  // namespace edgewise
