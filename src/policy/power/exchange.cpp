#include "policy/power/exchange.h"

#include <algorithm>

#include "model/power.h"

namespace edgewise {
namespace {

// What these servers draw above standby, when each has the same share of its cores busy.
Watts watts_of(const Site& site, const std::vector<std::size_t>& powered, double cores) {
  double all_cores = 0;
  for (const std::size_t index : powered) {
    all_cores += to_cores(site.servers[index].capacity.cpu) * site.servers[index].speed;
  }
  const double busy_share = cores > 0 ? std::min(1.0, cores / all_cores) : 0;
  Watts watts = 0;
  for (const std::size_t index : powered) {
    const Server& server = site.servers[index];
    watts += watts_at(server, busy_share * to_cores(server.capacity.cpu)) - server.power.standby;
  }
  return watts;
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
  double joules = boot_joules(site.servers[leaving]);
  for (const std::size_t server : coming) {
    after.push_back(server);
    joules += boot_joules(site.servers[server]);
  }
  const Watts saved = watts_of(site, before, cores) - watts_of(site, after, cores);
  return saved > 0 ? joules / saved : never;
}

}  // namespace edgewise
