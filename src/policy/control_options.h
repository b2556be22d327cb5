#pragma once

#include "model/site.h"

namespace edgewise {

// What the controller is told besides the plan. A replay has the defaults of `run`.
struct ControlOptions {
  bool sets_scale = true;  // otherwise its orders for tenants are only shown
  bool takes_servers_out = true;
  Seconds drain_timeout_s = 10 * minute_s;
  Seconds shutdown_timeout_s = 5 * minute_s;  // for a node that was stopped to cease being Ready
  bool leaves_power_on = false;               // a server that is taken out is only drained

  bool switches_power() const { return takes_servers_out && !leaves_power_on; }
};

// The default, unless a server of the site is so slow to shut down that it needs more.
inline Seconds shutdown_timeout_for(const Site& site) {
  Seconds timeout_s = ControlOptions().shutdown_timeout_s;
  for (const Server& server : site.servers) {
    timeout_s = std::max(timeout_s, 2 * server.shutdown_s);
  }
  return timeout_s;
}

// The scheduler has had its chance at a pod that is older than this.
inline constexpr Seconds scheduling_patience_s = 30;

// Nothing shrinks until the data has been good for this many steps in a row. Once it has been
// missing for this many, every server is started.
inline constexpr int steps_to_be_sure = 4;

}  // namespace edgewise
