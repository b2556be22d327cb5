#include "planner/evaluate/power_spells.h"

#include <algorithm>

namespace edgewise {

std::vector<std::vector<PowerSpell>> power_spells(const Site& site, const Recording& recording) {
  std::vector<std::vector<PowerSpell>> spells(site.servers.size(), {PowerSpell()});
  for (const auto& [time, server, state] : recording.server_events) {
    PowerSpell& last = spells[server].back();
    if (state == ServerState::booting) {
      spells[server].push_back({.started = time, .ready = never});
    } else if (state == ServerState::on) {
      last.ready = std::min(last.ready, time);
    } else {
      // The recording has it on while it shuts down. A boot may also have been called off.
      last.ready = std::min(last.ready, time);
      last.stopped = std::max(last.ready, time - site.servers[server].shutdown_s);
      last.off = time;
    }
  }
  return spells;
}

}  // namespace edgewise
