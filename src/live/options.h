#pragma once

#include <optional>
#include <string>

#include "model/units.h"

namespace edgewise {

struct LiveOptions {
  bool applies_scale = false;
  bool applies_power = false;
  std::string power_hook;
  Seconds hook_timeout_s = 2 * minute_s;
  Seconds drain_timeout_s = 10 * minute_s;
  Seconds shutdown_timeout_s = 5 * minute_s;  // for a node that was stopped to cease being Ready
  std::optional<Seconds> rollout_timeout_s;   // without it, each Deployment's own
  Seconds boot_timeout_s = 15 * minute_s;     // for the servers that `restore` starts
  Seconds lease_s = 15;
  std::string home = "default";  // the namespace of the Lease and the saved state

  bool applies_anything() const { return applies_scale || applies_power; }
};

}  // namespace edgewise
