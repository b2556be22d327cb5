#include "policy/overcommit/pod_use.h"

#include <algorithm>
#include <cmath>

#include "model/scheduling/capacity.h"

namespace edgewise {
namespace {

// Few sizes are easier to read, and pods of one size are simulated together.
Millicores round_request_for(double cores, Millicores most) {
  for (Millicores decade = 1;; decade *= 10) {
    for (const Millicores leading : {10, 15, 20, 25, 30, 40, 50, 60, 80}) {
      if (leading * decade >= most || to_cores(leading * decade) >= cores) {
        return std::min(leading * decade, most);
      }
    }
  }
}

}  // namespace

std::vector<float> pod_use(const SitePast& past, std::size_t tenant) {
  const Tenant& settings = past.site().tenants[tenant];
  const Demand& demand = past.history().demand[tenant];
  const Seconds cpu_s =
      settings.service.cpu_per_request_s / dependable_speed(past.site(), settings);
  const double most_cores = to_cores(usable_cpu(past.site(), settings));
  std::vector<float> use;
  for (const int replicas : past.replicas(tenant)) {
    const Seconds from = minute_s * static_cast<double>(use.size());
    const double cores =
        demand.requests_between(from, from + minute_s) * cpu_s / minute_s / std::max(1, replicas);
    use.push_back(
        demand.is_known_between(from, from + minute_s)
            ? static_cast<float>(std::min(cores, most_cores) + to_cores(settings.service.idle_cpu))
            : std::nanf(""));
  }
  return use;
}

double mean_pod_use(const SitePast& past, std::size_t tenant) {
  const std::vector<float> use = pod_use(past, tenant);
  double cores = 0;
  double pods = 0;
  for (std::size_t minute = 0; minute < use.size(); ++minute) {
    if (!std::isnan(use[minute])) {
      cores += static_cast<double>(use[minute]) * past.replicas(tenant)[minute];
      pods += past.replicas(tenant)[minute];
    }
  }
  return cores / std::max(1.0, pods);
}

std::vector<Millicores> requests_for(const SitePast& past,
                                     const std::function<double(std::size_t)>& cores) {
  std::vector<Millicores> requests;
  for (const Tenant& tenant : past.site().tenants) {
    requests.push_back(round_request_for(cores(requests.size()), tenant.pod.cpu_request));
  }
  return requests;
}

std::vector<Millicores> requests_for_peaks(const SitePast& past, packing::PeakModel model) {
  return requests_for(past, [&](std::size_t tenant) {
    const double sla = std::clamp(past.site().tenants[tenant].slo.within, 0.5, 0.9999);
    return packing::reservation(packing::period_peaks(pod_use(past, tenant)), sla, model);
  });
}

}  // namespace edgewise
