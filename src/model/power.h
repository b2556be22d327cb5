#pragma once

#include "model/site.h"

namespace edgewise {

// A server's power as a function of its load, which is the number of its cores that are busy. The
// curve is a straight line. The replay and the lower bound rely on that in one way: they charge
// DaemonSets, requests, hosted workloads and the pods' idle and start-up CPU separately. A bent
// curve needs those loads added up first.

// What the load adds to the idle power.
Watts watts_above_idle(const Server& server, double busy_cores);

inline Watts watts_at(const Server& server, double busy_cores) {
  return server.power.idle + watts_above_idle(server, busy_cores);
}

// The energy that `cpu_s` of work adds, if it is spread evenly over `length_s`.
double joules_above_idle(const Server& server, Seconds cpu_s, Seconds length_s);

// At no load does a busy core cost less than this. The lower bound relies on it.
Watts least_watts_per_core(const Server& server);

// What an idle server saves by being off.
inline Watts watts_saved_when_off(const Server& server) {
  return server.power.idle - server.power.standby;
}

// A server draws its peak power while it boots.
inline Watts boot_watts(const Server& server) {
  return server.power.peak;
}

inline double boot_joules(const Server& server) {
  return boot_watts(server) * server.boot_s.value_or(0);
}

}  // namespace edgewise
