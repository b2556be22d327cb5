#pragma once

#include "survey/objects/inventory.h"
#include "survey/objects/placement.h"

namespace edgewise {

// A tenant's `pod.min_cpu_request`.
struct RequestFloor {
  Millicores cpu = 0;
  std::string why;
  ContainerRequests containers;  // as the operator's template has them
};

// `measured_cores` is the 95th percentile of a pod's use, if that is known.
RequestFloor request_floor(const Inventory& inventory, const SurveyedWorkload& workload,
                           const TenantPlacement& placement, std::optional<double> measured_cores);

}  // namespace edgewise
