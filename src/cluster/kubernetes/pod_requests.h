#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "model/site.h"

namespace edgewise {

// What pods ask for, by the rules of Kubernetes' `PodRequests`. Each function throws ValueError.

struct ClusterContainer {
  std::string name;
  std::optional<Millicores> cpu_request;
  std::optional<Millicores> cpu_limit;
};

Resources resources_in(const Json& resource_list);

// What the scheduler reserves for the pod, init containers and overhead included. A pod that is
// being resized shows in its `status` what it still holds.
Resources effective_requests(const Json& pod_spec, const Json& status = {});

// The containers that run for the pod's whole life: its `containers`, then its sidecars.
std::vector<const Json*> long_running_containers(const Json& pod_spec);
std::vector<ClusterContainer> containers_of(const Json& pod_spec);

// The requests that a plan could lower: those of `containers` that are written out.
ContainerRequests written_cpu_requests(const Json& pod_spec);
Json with_cpu_requests(Json pod_spec, const ContainerRequests& requests);

// Whether the pod's QoS class is Guaranteed.
bool is_guaranteed(const Json& pod_spec);

}  // namespace edgewise
