#pragma once

#include <string>
#include <string_view>

#include "survey/objects/inventory.h"

namespace edgewise {

// What shows that a workload's requests come through a Service's ClusterIP, where kube-proxy picks
// a pod for each connection. Empty if nothing does: meshes and gateways send each request to an
// endpoint, unless they are told otherwise. `preset` is empty if its demand was given by hand.
std::string why_balanced_by_connection(const Inventory& inventory, const SurveyedWorkload& workload,
                                       std::string_view preset);

}  // namespace edgewise
