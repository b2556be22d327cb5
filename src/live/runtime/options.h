#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "policy/control_options.h"

namespace edgewise {

struct LiveOptions {
  bool applies_scale = false;
  bool applies_drain = false;
  bool applies_power = false;  // which includes drains
  std::string power_hook;
  Seconds hook_timeout_s = 2 * minute_s;
  Seconds drain_timeout_s = ControlOptions().drain_timeout_s;
  Seconds shutdown_timeout_s = ControlOptions().shutdown_timeout_s;
  std::optional<Seconds> rollout_timeout_s;  // without it, each Deployment's own
  Seconds boot_timeout_s = 15 * minute_s;    // for the servers that `restore` starts
  Seconds lease_s = 15;
  std::string lease_namespace = "default";  // the namespace of the Lease and the saved state

  // `run` lends its Lease to a command that borrows it, and stands by until that has ended.
  enum class LeaseUse : std::uint8_t { keeps, lends, borrows };
  LeaseUse lease_use = LeaseUse::keeps;

  bool drains() const { return applies_drain || applies_power; }
  bool applies_anything() const { return applies_scale || drains(); }
  // As --apply names it.
  std::string applied_words() const {
    const std::string servers = applies_power ? "power" : "drain";
    if (!drains()) {
      return applies_scale ? "scale" : "";
    }
    return applies_scale ? "scale," + servers : servers;
  }
  // A copy that only watches decides as if it could do both.
  ControlOptions for_controller() const {
    return {.sets_scale = applies_scale || !applies_anything(),
            .takes_servers_out = drains() || !applies_anything(),
            .drain_timeout_s = drain_timeout_s,
            .shutdown_timeout_s = shutdown_timeout_s,
            .leaves_power_on = applies_drain && !applies_power};
  }
};

}  // namespace edgewise
