#pragma once

#include <string>

#include "formats/output_folder.h"
#include "policy/policy.h"

namespace edgewise {

// A PriorityClass for each tenant, and a ResourceQuota on the pods of that class.
std::string share_manifests(const Site& site, const Policy& policy);

// `manifests/pods/`: a patch for each Deployment, with its PriorityClass and CPU request. They are
// for `kubectl patch`, because applying part of a Deployment would remove the rest of it.
// `patch-pods.sh` does that with them, and with the patches among `placements`.
OutputFiles pod_patches(const Site& site, const Policy& policy, const OutputFiles& placements);

}  // namespace edgewise
