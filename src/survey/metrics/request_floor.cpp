#include "survey/metrics/request_floor.h"

#include <cmath>

#include "survey/objects/namespace_rules.h"

namespace edgewise {
namespace {

std::string why_it_must_not_restart(const SurveyedWorkload& workload,
                                    const TenantPlacement& placement) {
  if (std::string why = workload.now->why_it_must_not_restart(); !why.empty()) {
    return why;
  }
  // Admission may have added the mark.
  if (!workload.new_pod.why_it_cannot_move.empty()) {
    return "its pods are not to be disturbed";
  }
  if (part_of(workload.deployment, {"spec", "paused"}) == true) {
    return "its rollouts are paused";
  }
  if (workload.now->most_unavailable(workload.least_replicas()) == 0 &&
      (!placement.has_place_for_one_more || workload.quota_room == 0)) {
    return "a rollout's extra pod would have no place";
  }
  return "";
}

// Empty if it may be lowered.
std::string why_request_stays(const SurveyedWorkload& workload, const TenantPlacement& placement,
                              const ContainerRequests& written) {
  if (workload.new_pod.requests.cpu == 0) {
    return "it has no CPU request, and gets none";
  }
  if (workload.deployment.is_null() || !workload.now->deployment->changeable.controller.empty()) {
    return "its template belongs to another controller";
  }
  if (is_guaranteed(workload.pod_spec)) {
    return "its QoS class is Guaranteed";
  }
  const bool is_scaled_on_other_things =
      workload.hpa && !workload.hpa->cpu_percent && workload.now->hpas.size() == 1 &&
      workload.now->hpa()->cpu_metrics <= 1 && !workload.now->is_paused();
  if (!workload.other_scaler.empty() && !is_scaled_on_other_things) {
    return workload.hpa && workload.hpa->cpu_percent
               ? "another tool scales it on CPU utilisation"
               : "another tool may scale it on CPU utilisation";
  }
  const ContainerRequests running = written_cpu_requests(workload.pod_spec);
  if (!std::ranges::includes(running, written)) {
    return "something else, such as a VPA, sets its pods' requests";
  }
  return why_it_must_not_restart(workload, placement);
}

// A sidecar whose request stays could fill the whole floor, and leave next to nothing for the
// containers that do the work.
double least_share_beside_sidecars(Millicores today, const ContainerRequests& written,
                                   Millicores measured) {
  Millicores own = 0;
  for (const auto& [name, request] : written) {
    own += request;
  }
  return std::min(
      1.0, to_cores(std::min(measured, today - own)) / to_cores(std::max<Millicores>(1, own)));
}

}  // namespace

RequestFloor request_floor(const Inventory& inventory, const SurveyedWorkload& workload,
                           const TenantPlacement& placement, std::optional<double> measured_cores) {
  const Millicores today = workload.new_pod.requests.cpu;
  ContainerRequests written;
  if (!workload.deployment.is_null()) {
    written = cpu_requests_in(workload.now->deployment->changeable.original());
    std::erase_if(written, [](const auto& request) { return request.second == 0; });
  }
  RequestFloor floor{.cpu = today, .why = why_request_stays(workload, placement, written)};
  if (std::ranges::includes(written_cpu_requests(workload.pod_spec), written)) {
    floor.containers = written;
  }
  if (floor.why.empty() && !measured_cores) {
    floor.why = "its use was not measured";
  }
  if (!floor.why.empty()) {
    return floor;
  }
  const Millicores measured =
      std::llround(std::ceil(std::min(*measured_cores, to_cores(today)) * 1e3 - 1e-6));
  // Init containers, injected sidecars and the pod's own `resources` reserve what they do anyway.
  const double share = std::max(least_admitted_share(inventory.limit_ranges, workload, written),
                                least_share_beside_sidecars(today, written, measured));
  for (auto& [name, request] : written) {
    request = std::max<Millicores>(
        1, std::llround(std::ceil(share * static_cast<double>(request) - 1e-6)));
  }
  const Millicores least = effective_requests(with_cpu_requests(workload.pod_spec, written)).cpu;
  floor.cpu = std::min(today, std::max(least, measured));
  floor.why = least > measured ? "the least that its other containers and any LimitRange allow"
                               : "the 95th percentile of a pod's use, at most today's request";
  return floor;
}

}  // namespace edgewise
