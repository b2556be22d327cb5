#pragma once

#include <optional>
#include <string>

#include "policy/control_options.h"

namespace edgewise {

struct LiveOptions {
  bool applies_scale = false;
  bool applies_power = false;
  std::string power_hook;
  Seconds hook_timeout_s = 2 * minute_s;
  Seconds drain_timeout_s = ControlOptions().drain_timeout_s;
  Seconds shutdown_timeout_s = ControlOptions().shutdown_timeout_s;
  std::optional<Seconds> rollout_timeout_s;  // without it, each Deployment's own
  Seconds boot_timeout_s = 15 * minute_s;    // for the servers that `restore` starts
  Seconds lease_s = 15;
  std::string lease_namespace = "default";  // the namespace of the Lease and the saved state

  bool applies_anything() const { return applies_scale || applies_power; }
  // A copy that only watches decides as if it could do both.
  ControlOptions for_controller() const {
    return {applies_scale || !applies_power, applies_power || !applies_scale, drain_timeout_s,
            shutdown_timeout_s};
  }
};

}  // namespace edgewise
