#pragma once

#include "live/act/writer.h"

namespace edgewise {

// Deletes the controller's Deployment, and waits until none of its pods could take the Lease any
// more. Gives why that failed, or nothing.
std::optional<std::string> stop_controller(Kubernetes& kubernetes, Writer& writer,
                                           const std::string& in_namespace,
                                           const std::string& deployment);

}  // namespace edgewise
