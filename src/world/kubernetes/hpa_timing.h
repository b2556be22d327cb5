#pragma once

#include "model/site.h"

namespace edgewise {

// How an HPA starts in a simulated run.

// In step with the metrics, so that their age at a sync is `metrics.lag`.
Seconds first_hpa_sync(const MetricsTiming& metrics, Seconds start);

// Where the HPA would have come to rest under the demand just before `start`. A run from the
// beginning of the history has nothing before it, and takes the first interval.
int settled_replicas(const Site& site, std::size_t tenant, const Demand& demand,
                     const HpaSpec& spec, Seconds start);

}  // namespace edgewise
