#include "planner/evaluate/stand_ins.h"

#include <algorithm>
#include <map>

#include "model/scheduling/site_fit.h"
#include "planner/bound/power_floor.h"

namespace edgewise {
namespace {

bool could_stand_in(const Server& other, const Server& server, const Site& site) {
  return other.capacity.holds(server.capacity) && other.speed >= server.speed &&
         std::ranges::all_of(site.tenants, [&](const Tenant& tenant) {
           return is_open_to(tenant, other) || !is_open_to(tenant, server);
         });
}

}  // namespace

StandIns::StandIns(const Site& site) : stand_ins_(site.servers.size()) {
  std::map<std::string, std::size_t> group_named;
  std::map<std::size_t, std::size_t> one_of_group;  // that may go off
  std::vector<Watts> idle;
  for (const Server& server : site.servers) {
    const std::size_t group = group_named.emplace(server.group, group_named.size()).first->second;
    if (server.may_go_off()) {
      one_of_group.emplace(group, groups_.size());
    }
    groups_.push_back(group);
    group_sizes_.resize(group_named.size());
    ++group_sizes_[group];
    idle.push_back(power_floor_of(server).idle);
  }
  for (std::size_t server = 0; server < site.servers.size(); ++server) {
    std::optional<StandIn>& best = stand_ins_[server];
    for (const auto& [group, other] : one_of_group) {
      const Watts saved = idle[server] - idle[other];
      if (site.servers[server].may_go_off() && saved > (best ? best->saved : 0) &&
          could_stand_in(site.servers[other], site.servers[server], site)) {
        best = {group, saved};
      }
    }
  }
}

std::vector<Watts> StandIns::watts_saved(std::span<const std::size_t> on) const {
  std::vector<int> off = group_sizes_;
  for (const std::size_t server : on) {
    --off[groups_[server]];
  }
  std::vector<Watts> saved;
  saved.reserve(on.size());
  for (const std::size_t server : on) {
    const std::optional<StandIn>& stand_in = stand_ins_[server];
    saved.push_back(stand_in && off[stand_in->group]-- > 0 ? stand_in->saved : 0);
  }
  return saved;
}

}  // namespace edgewise
