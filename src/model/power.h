#pragma once

#include "model/site.h"

namespace edgewise {

// A server's power as a function of its load, which is the number of its cores that are busy. The
// curve may be bent, so all that runs on a server must be added up first.
Watts watts_at(const Server& server, double busy_cores);

// The same idle and peak, joined by the median curve of 212 servers in SPECpower_ssj2008.
PowerDraw with_typical_curve(PowerDraw power);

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
