#pragma once

#include <span>

#include "model/site.h"
#include "world/traffic/steady_load.h"

namespace edgewise {

// A difference in replicas, averaged over time with its two signs kept apart.
struct ReplicaError {
  double surplus = 0;    // wastes pods
  double shortfall = 0;  // makes requests wait
};

// With n(f) the fewest replicas that keep the SLO at a steady rate f, and T the control delay.
struct ControlErrors {
  ReplicaError latency;         // n(f(t - T)) - n(f(t)): even a perfect reaction comes late
  ReplicaError estimation;      // the policy's replicas - n(f(t - T)): what the policy adds
  ReplicaError generalisation;  // n at this time on the mean fitted day - n(f(t))
};

// Over the held-out window. `replicas` is the policy's mean count in each of its minutes.
ControlErrors control_errors(const Scenario& scenario, std::size_t tenant, const SteadyLoad& steady,
                             std::span<const double> replicas);

}  // namespace edgewise
