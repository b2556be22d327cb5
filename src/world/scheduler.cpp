#include "world/scheduler.h"

#include <algorithm>
#include <numeric>

#include "model/capacity.h"

namespace edgewise {
namespace {

double allocation(const Server& server, const Resources& reserved) {
  Resources others = server.overhead;
  others += server.hosted;
  return static_cast<double>(reserved.cpu + others.cpu) /
             static_cast<double>(server.capacity.cpu + others.cpu) +
         static_cast<double>(reserved.memory + others.memory) /
             static_cast<double>(server.capacity.memory + others.memory);
}

}  // namespace

Scheduler::Scheduler(const Site& site) : site_(&site), by_name_(site.servers.size()) {
  std::iota(by_name_.begin(), by_name_.end(), 0);
  std::ranges::sort(by_name_, {}, [&](std::size_t server) -> const std::string& {
    return site.servers[server].name;
  });
  for (const Tenant& tenant : site.tenants) {
    for (const Server& server : site.servers) {
      allowed_.push_back(may_run_on(tenant, server) ? 1 : 0);
    }
  }
}

std::optional<std::size_t> Scheduler::choose(std::span<const ServerObservation> states,
                                             std::size_t tenant) const {
  const Resources pod = site_->tenants[tenant].pod.reservation();
  const int spread = site_->tenants[tenant].spread;
  const bool must_spread =
      spread > 1 && std::ranges::count_if(states, [&](const ServerObservation& state) {
                      return state.takes_pods() && state.pods[tenant] > 0;
                    }) < spread;
  std::optional<std::size_t> best;
  std::pair<bool, double> least;
  for (const std::size_t index : by_name_) {
    const ServerObservation& state = states[index];
    const Server& server = site_->servers[index];
    if (!state.takes_pods() || !may_run(tenant, index) ||
        !(server.capacity - state.reserved).holds(pod)) {
      continue;
    }
    const std::pair rank{must_spread && state.pods[tenant] > 0, allocation(server, state.reserved)};
    if (!best || rank < least) {
      best = index;
      least = rank;
    }
  }
  return best;
}

}  // namespace edgewise
