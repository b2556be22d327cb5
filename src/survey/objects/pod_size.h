#pragma once

#include <optional>

#include "survey/objects/inventory.h"

namespace edgewise {

// A pod's size, within what a site file takes.

PodSize reservation_of(const ClusterPod& pod);

// `main_share` is the main container's share of the pod's use.
std::optional<Millicores> cpu_limit_of(const SurveyedWorkload& workload, double main_share);

}  // namespace edgewise
