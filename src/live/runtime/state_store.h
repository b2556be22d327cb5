#pragma once

#include "live/act/writer.h"

namespace edgewise {

// The controller's state, packed in the ConfigMap `edgewise-state`, so that it follows the Lease.

struct StoredState {
  std::string plan;  // the fingerprint of the one that it was saved under
  Json state;        // null if there is none
};

// Throws ValueError if it is damaged or from a later release, and std::runtime_error if the cluster
// cannot be read.
StoredState load_state(Kubernetes& kubernetes, const std::string& lease_namespace);

// `state` has `controller` and `site`. If it is too large, the scalers' part is left out.
WriteResult save_state(Writer& writer, const std::string& lease_namespace, const std::string& plan,
                       Json state);

WriteResult delete_state(Writer& writer, const std::string& lease_namespace);

}  // namespace edgewise
