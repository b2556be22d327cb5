#include "world/kubernetes/hpa_timing.h"

#include <algorithm>
#include <cmath>

#include "model/scheduling/capacity.h"
#include "world/kubernetes/hpa.h"

namespace edgewise {

Seconds first_hpa_sync(const MetricsTiming& metrics, Seconds start) {
  return start + hpa_sync_period_s + std::fmod(metrics.lag_s, hpa_sync_period_s);
}

int settled_replicas(const Site& site, std::size_t tenant, const Demand& demand,
                     const HpaSpec& spec, Seconds start) {
  const Tenant& settings = site.tenants[tenant];
  const std::size_t interval = std::max<std::size_t>(demand.interval_at(start), 1) - 1;
  const double cores =
      demand.rate(interval) * settings.service.cpu_per_request_s / dependable_speed(site, settings);
  double replicas = spec.min_replicas;
  for (const HpaMetric& metric : spec.metrics) {
    if (metric.source == HpaMetric::Source::cpu && metric.kind == HpaMetric::Kind::utilization) {
      const double cores_each = to_cores(settings.pod.nominal_cpu() * metric.target) / 100 -
                                to_cores(settings.service.idle_cpu);
      replicas = cores_each > 0 ? std::max(replicas, std::ceil(cores / cores_each)) : never;
    }
  }
  return static_cast<int>(std::min<double>(replicas, spec.max_replicas));
}

}  // namespace edgewise
