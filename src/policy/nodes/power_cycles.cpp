#include "policy/nodes/power_cycles.h"

#include <nlohmann/json.hpp>

namespace edgewise {

PowerCycles::PowerCycles(const Site& site, const Json& state)
    : site_(&site), boots_(site.servers.size()) {
  for (const Json& boot : state) {
    const auto server = std::ranges::find(site.servers, text_of(boot, {"server"}), &Server::name);
    if (server != site.servers.end()) {
      boots_[server - site.servers.begin()].push_back(number_at(boot, "time", -never, never));
    }
  }
}

void PowerCycles::observe(std::size_t server, const PowerMark& mark, Seconds now) {
  std::vector<Seconds>& boots = boots_[server];
  if (mark.stage == PowerMark::Stage::booting &&
      (boots.empty() || boots.back() < mark.stopped_at)) {
    boots.push_back(mark.since);
  }
  while (!boots.empty() && now - boots.front() >= day_s) {
    boots.erase(boots.begin());
  }
}

Json PowerCycles::state() const {
  Json state = Json::array();
  for (std::size_t server = 0; server < boots_.size(); ++server) {
    for (const Seconds time : boots_[server]) {
      state.push_back({{"time", time}, {"server", site_->servers[server].name}});
    }
  }
  return state;
}

}  // namespace edgewise
