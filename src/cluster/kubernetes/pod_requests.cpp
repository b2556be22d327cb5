#include "cluster/kubernetes/pod_requests.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cluster/kubernetes/conventions.h"

namespace edgewise {
namespace {

void set_amounts(const Json& resource_list, Resources& resources) {
  for (auto entry = resource_list.begin();
       resource_list.is_object() && entry != resource_list.end(); ++entry) {
    const std::string& name = entry.key();
    resources.set(name,
                  amount_of(resource_list, name.c_str(), name == "cpu" ? 1e3 : 1).value_or(0));
  }
}

// A missing request defaults to the limit.
Resources requests_of(const Json& container) {
  Resources requests = resources_in(part_of(container, {"resources", "limits"}));
  set_amounts(part_of(container, {"resources", "requests"}), requests);
  return requests;
}

Resources held_by(const Json& container, const Json& statuses) {
  Resources held = requests_of(container);
  for (const Json& status : statuses) {
    if (part_of(status, "name") == part_of(container, "name")) {
      held = most_of_each(held, resources_in(part_of(status, {"resources", "requests"})));
      held = most_of_each(held, resources_in(part_of(status, "allocatedResources")));
    }
  }
  return held;
}

bool is_sidecar(const Json& init_container) {
  return part_of(init_container, "restartPolicy") == "Always";
}

// Pod-level requests replace the containers'. If neither gives a request, the pod-level limit is
// used.
void apply_pod_level(const Json& pod_resources, Resources& requests) {
  const Resources limits = resources_in(part_of(pod_resources, "limits"));
  requests.cpu = requests.cpu > 0 ? requests.cpu : limits.cpu;
  requests.memory = requests.memory > 0 ? requests.memory : limits.memory;
  for (const auto& [huge_pages, amount] : limits.extended) {
    requests.set(huge_pages, amount);
  }
  set_amounts(part_of(pod_resources, "requests"), requests);
}

bool has_requests_at_limits(const Resources& requests, const Json& resources) {
  const Resources limits = resources_in(part_of(resources, "limits"));
  return limits.cpu > 0 && limits.memory > 0 && requests.cpu == limits.cpu &&
         requests.memory == limits.memory;
}

}  // namespace

Resources resources_in(const Json& resource_list) {
  Resources resources;
  set_amounts(resource_list, resources);
  return resources;
}

Resources effective_requests(const Json& pod_spec, const Json& status) {
  // An init container runs beside the sidecars that are listed before it.
  Resources sidecars;
  Resources while_starting;
  for (const Json& container : part_of(pod_spec, "initContainers")) {
    if (is_sidecar(container)) {
      sidecars += held_by(container, part_of(status, "initContainerStatuses"));
    } else {
      while_starting = most_of_each(while_starting, sidecars + requests_of(container));
    }
  }
  Resources running = sidecars;
  for (const Json& container : part_of(pod_spec, "containers")) {
    running += held_by(container, part_of(status, "containerStatuses"));
  }
  Resources requests = most_of_each(running, while_starting);
  apply_pod_level(part_of(pod_spec, "resources"), requests);
  requests += resources_in(part_of(pod_spec, "overhead"));
  requests.pods = 1;
  return requests;
}

std::vector<const Json*> long_running_containers(const Json& pod_spec) {
  std::vector<const Json*> containers;
  for (const char* list : {"containers", "initContainers"}) {
    for (const Json& container : part_of(pod_spec, list)) {
      if (list == std::string_view("containers") || is_sidecar(container)) {
        containers.push_back(&container);
      }
    }
  }
  return containers;
}

std::vector<ClusterContainer> containers_of(const Json& pod_spec) {
  std::vector<ClusterContainer> containers;
  for (const Json* container : long_running_containers(pod_spec)) {
    const Millicores request = requests_of(*container).cpu;
    const Millicores limit = resources_in(part_of(*container, {"resources", "limits"})).cpu;
    containers.push_back({.name = text_of(*container, {"name"}),
                          .cpu_request = request > 0 ? std::optional(request) : std::nullopt,
                          .cpu_limit = limit > 0 ? std::optional(limit) : std::nullopt});
  }
  return containers;
}

ContainerRequests written_cpu_requests(const Json& pod_spec) {
  ContainerRequests requests;
  for (const Json& container : part_of(pod_spec, "containers")) {
    if (const auto cpu = amount_of(part_of(container, {"resources", "requests"}), "cpu", 1e3);
        cpu > 0) {
      requests[text_of(container, {"name"})] = *cpu;
    }
  }
  return requests;
}

Json with_cpu_requests(Json pod_spec, const ContainerRequests& requests) {
  for (Json& container : pod_spec["containers"]) {
    if (const auto request = requests.find(text_of(container, {"name"}));
        request != requests.end()) {
      container["resources"]["requests"]["cpu"] = format_cpu(request->second);
    }
  }
  return pod_spec;
}

bool is_guaranteed(const Json& pod_spec) {
  if (const Json& own = part_of(pod_spec, "resources"); !own.empty()) {
    const Resources overhead = resources_in(part_of(pod_spec, "overhead"));
    return has_requests_at_limits(effective_requests(pod_spec) - overhead, own);
  }
  const auto is_at_limits = [](const Json& container) {
    return has_requests_at_limits(requests_of(container), part_of(container, "resources"));
  };
  return std::ranges::all_of(part_of(pod_spec, "containers"), is_at_limits) &&
         std::ranges::all_of(part_of(pod_spec, "initContainers"), is_at_limits);
}

}  // namespace edgewise
