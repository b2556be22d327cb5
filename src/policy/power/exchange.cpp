#include "policy/power/exchange.h"

#include <algorithm>

namespace edgewise {
namespace {

// Beyond standby, with the work spread evenly over the servers' cores.
Watts watts_of(const Site& site, const std::vector<std::size_t>& powered, double cores) {
  Watts idle = 0;
  Watts when_busy = 0;
  double all_cores = 0;
  for (const std::size_t index : powered) {
    const Server& server = site.servers[index];
    idle += server.power.idle - server.power.standby;
    when_busy += server.watts_per_busy_core() * to_cores(server.capacity.cpu);
    all_cores += to_cores(server.capacity.cpu) * server.speed;
  }
  return idle + (cores > 0 ? when_busy * std::min(1.0, cores / all_cores) : 0);
}

}  // namespace

Seconds Exchange::payback_s(const Site& site, std::span<const ServerObservation> servers,
                            double cores) const {
  std::vector<std::size_t> before;
  for (std::size_t server = 0; server < servers.size(); ++server) {
    if (servers[server].stays_powered()) {
      before.push_back(server);
    }
  }
  std::vector<std::size_t> after = before;
  std::erase(after, leaving);
  double joules = site.servers[leaving].boot_joules();
  for (const std::size_t server : coming) {
    after.push_back(server);
    joules += site.servers[server].boot_joules();
  }
  const Watts saved = watts_of(site, before, cores) - watts_of(site, after, cores);
  return saved > 0 ? joules / saved : never;
}

}  // namespace edgewise
