#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "policy/policy.h"
#include "world/recording.h"

namespace edgewise {

// Why a server is powered. Where several hold, the first counts.
enum class WhyOn : std::uint8_t {
  keep_on,
  no_boot,
  min_servers,
  calendar,
  placement,  // some pods may run on none of the others
  spread,
  minimum_replicas,
  cpu_in_use,
  memory,  // this and the next two are reserved by pods above the minimum
  cpu_reserved,
  other_resource,
  spare_servers,  // from here on, the others could hold the pods and do the work
  rollout,        // for its extra pod
  always_on,
  no_data,
  undrainable,
  power_cycles,
  min_off,
  headroom,
  booting,
  shutting_down,
};

struct TimeOn {
  Seconds length_s = 0;
  // What a more frugal server that was off, and could have taken its place, would have saved.
  double avoidable_joules = 0;
  std::vector<std::string> tenants;  // up to three that had most to do with it, the most first
};

using ServerReasons = std::map<WhyOn, TimeOn>;

// For each server, over the held-out window of a recording that keeps its events.
//
// No one server is to blame for a need that several share. So in each minute they are put in order,
// from those that cannot go off, through the most efficient, to the one that goes off soonest. Each
// is on for the first need that those before it leave unmet.
std::vector<ServerReasons> why_servers_were_on(const Scenario& scenario, const Policy& policy,
                                               const Recording& recording);

}  // namespace edgewise
