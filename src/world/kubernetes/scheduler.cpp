#include "world/kubernetes/scheduler.h"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace edgewise {
namespace {

double allocation(const Server& server, const Resources& reserved) {
  const auto share_of = [&](std::int64_t Resources::* resource) {
    const std::int64_t others = server.overhead.*resource + server.hosted.*resource;
    return static_cast<double>(reserved.*resource + others) /
           static_cast<double>(server.capacity.*resource + others);
  };
  return share_of(&Resources::cpu) + share_of(&Resources::memory);
}

}  // namespace

Scheduler::Scheduler(const Site& site)
    : site_(&site), fit_(fit_of(site)), rank_by_name_(site.servers.size()) {
  std::vector<std::size_t> by_name(site.servers.size());
  std::iota(by_name.begin(), by_name.end(), 0);
  std::ranges::sort(by_name, {}, [&](std::size_t server) -> const std::string& {
    return site.servers[server].name;
  });
  for (std::size_t rank = 0; rank < by_name.size(); ++rank) {
    rank_by_name_[by_name[rank]] = rank;
  }
}

std::optional<std::size_t> Scheduler::choose(std::span<const ServerObservation> states,
                                             std::size_t tenant, bool prefers_lasting) const {
  const int spread = site_->tenants[tenant].spread;
  const bool must_spread =
      spread > 1 && std::ranges::count_if(states, [&](const ServerObservation& state) {
                      return state.takes_pods() && state.pods[tenant] > 0;
                    }) < spread;
  std::optional<std::size_t> best;
  std::tuple<bool, bool, double, std::size_t> least;
  fit_.for_each_place(tenant, states, [&](std::size_t index) {
    const Server& server = site_->servers[index];
    const std::tuple rank{prefers_lasting && server.may_go_off(),
                          must_spread && states[index].pods[tenant] > 0,
                          allocation(server, states[index].reserved), rank_by_name_[index]};
    if (!best || rank < least) {
      best = index;
      least = rank;
    }
  });
  return best;
}

}  // namespace edgewise
