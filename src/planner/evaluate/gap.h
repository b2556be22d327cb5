#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "planner/evaluate/lower_bound.h"
#include "planner/evaluate/server_reasons.h"

namespace edgewise {

// What a replay spends above the lower bound. The bound's servers are taken off these in order, so
// the firmest needs are the first to count as unavoidable.
enum class GapCause : std::uint8_t {
  rules,  // and the minimum replicas, as the policy sizes them
  peaks,
  reservations,
  spare_servers,
  rollout,
  no_data,
  undrainable,
  headroom,
  min_off,
  power_cycles,
  always_on,
  switching,
  server_kind,
  cpu_efficiency,
  pod_cpu,
  allowed_loss,
};

struct Gap {
  std::map<GapCause, double> kwh;  // they add up to the energy less the bound; none is zero
  std::vector<ServerReasons> servers;
};

// Of the held-out window, from a recording that keeps its events.
Gap gap_to_bound(const Scenario& scenario, const Policy& policy, const Recording& recording,
                 const EnergyBound& bound);

}  // namespace edgewise
