#include "model/site.h"

namespace edgewise {

Millicores Tenant::least_cpu_request() const {
  // A lower request would raise the utilisation that another tool scales it on.
  const bool is_scaled_on_cpu = is_kept() && std::holds_alternative<CurrentHpa>(current);
  const Millicores tenth = (pod.cpu_request + 9) / 10;
  const Millicores floor = pod.min_cpu_request.value_or(is_scaled_on_cpu ? pod.cpu_request : tenth);
  // Only the named containers' requests can be lowered, and each of them keeps at least 1m.
  Millicores unchangeable = containers.empty() ? 1 : pod.cpu_request;
  for (const auto& [container_name, request] : containers) {
    unchangeable -= request - 1;
  }
  return std::min(pod.cpu_request, std::max(floor, unchangeable));
}

}  // namespace edgewise
