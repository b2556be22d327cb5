#pragma once

#include <optional>
#include <string>

#include "cluster/kubernetes/client.h"

namespace edgewise {

// What `edgewise status` gives: the controller's last status, set right by the nodes themselves if
// no controller runs. It only reads.
Json site_status(Kubernetes& kubernetes, const std::optional<std::string>& in_namespace);

}  // namespace edgewise
