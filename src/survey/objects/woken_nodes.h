#pragma once

#include "cluster/kubernetes/core_objects.h"
#include "model/power_mark.h"

namespace edgewise {

// What the controller's annotation says. As there, one that cannot be read counts as a failure.
WakeTest last_wake_test(const ClusterNode& node);

}  // namespace edgewise
