#pragma once

#include "live/apply/restore.h"

namespace edgewise {

// The manifests of release 0.1 added a quota and a PriorityClass for each tenant, and changed HPAs
// and templates with no record of what they had. This removes what can safely go, and names the
// rest.
void remove_released_manifests(Kubernetes& kubernetes, Writer& writer, const ClusterCopy& cluster,
                               Restoration& restoration);

}  // namespace edgewise
