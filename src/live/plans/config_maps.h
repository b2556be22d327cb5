#pragma once

#include "cluster/kubernetes/client.h"
#include "live/act/writer.h"

namespace edgewise {

std::string config_maps_path(const std::string& kubernetes_namespace);

// Null if there is none. Throws ValueError if it may not be read, and std::runtime_error if the
// server fails.
Json read_config_map(Kubernetes& kubernetes, const std::string& kubernetes_namespace,
                     const std::string& name);

// The `metadata.ownerReferences` with which an object of that namespace is deleted when the
// ConfigMap `owner` is. Throws InputError if there is no such ConfigMap, or it may not be read.
Json owner_references(Kubernetes& kubernetes, const std::string& kubernetes_namespace,
                      const std::string& owner);

}  // namespace edgewise
