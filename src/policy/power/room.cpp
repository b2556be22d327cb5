#include "policy/power/room.h"

#include <algorithm>

namespace edgewise {

Room::Room(const Site& site, double headroom_servers, bool pods_follow_servers)
    : site_(&site),
      scheduler_(site),
      headroom_servers_(headroom_servers),
      pods_follow_servers_(pods_follow_servers) {
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    Kind own{.pod = site.tenants[tenant].pod.reservation(), .spread = site.tenants[tenant].spread};
    for (std::size_t server = 0; server < site.servers.size(); ++server) {
      own.pods_when_empty.push_back(
          scheduler_.may_run(tenant, server) ? site.servers[server].capacity.how_many(own.pod) : 0);
    }
    auto kind = std::ranges::find_if(kinds_, [&](const Kind& other) {
      return other.pod == own.pod && other.spread == own.spread &&
             other.pods_when_empty == own.pods_when_empty;
    });
    if (kind == kinds_.end()) {
      kind = kinds_.insert(kind, std::move(own));
    }
    kind->tenants.push_back(tenant);
  }
}

void Room::observe(const Observation& observation) {
  layout_.servers.resize(observation.servers.size());
  used_.clear();
  for (std::size_t server = 0; server < observation.servers.size(); ++server) {
    ServerObservation& copy = layout_.servers[server];
    const bool stays = observation.servers[server].stays_powered();
    if (stays) {
      copy = observation.servers[server];
      used_.push_back(server);
    }
    copy.state = stays ? ServerState::on : ServerState::off;
  }
  layout_.unplaced.clear();
  for (const TenantObservation& tenant : observation.tenants) {
    // A new server would bring more pods that follow servers; only a tenant's minimum must run.
    const int lacking =
        site_->tenants[layout_.unplaced.size()].fewest_replicas() - tenant.ready - tenant.starting;
    layout_.unplaced.push_back(pods_follow_servers_ ? std::min(tenant.pending, std::max(0, lacking))
                                                    : tenant.pending);
  }
  place_pods();
}

void Room::need_cores(double cores) {
  needed_cores_ = cores;
  lacks_cpu_ = cpu_is_short();
}

bool Room::would_help(std::size_t server) const {
  const auto may_run = [&](std::size_t tenant) { return scheduler_.may_run(tenant, server); };
  return std::ranges::any_of(short_tenants_, may_run) ||
         (lacks_cpu_ && std::ranges::any_of(kinds_, [&](const Kind& kind) {
            return kind.pods_when_empty[server] > 0;
          }));
}

// The pods still on a cordoned server have replacements elsewhere, so it adds its whole capacity.
bool Room::try_with(std::size_t server) {
  if (is_used(server) || !would_help(server)) {
    return false;
  }
  layout_.servers[server] = {.pods = std::vector<int>(site_->tenants.size())};
  used_.push_back(server);
  place_pods();
  return true;
}

int Room::pods_to_move(std::size_t tenant, std::size_t server) const {
  const int here = layout_.servers[server].pods[tenant];
  if (!pods_follow_servers_) {
    return here;
  }
  int lacking = site_->tenants[tenant].fewest_replicas();
  for (const std::size_t other : used_) {
    lacking -= layout_.servers[other].pods[tenant];
  }
  return std::clamp(lacking, 0, here);
}

void Room::switch_off(std::size_t server) {
  std::erase(used_, server);
  layout_.servers[server].state = ServerState::off;
}

void Room::move_pods_from(std::size_t server) {
  for (std::size_t tenant = 0; tenant < layout_.unplaced.size(); ++tenant) {
    layout_.unplaced[tenant] += pods_to_move(tenant, server);
  }
  place_pods();
}

void Room::give_up(std::size_t server) {
  switch_off(server);
  move_pods_from(server);
}

bool Room::try_without(std::size_t server) {
  switch_off(server);
  // Moving pods only takes room away, so a shortage before they move settles it cheaply.
  find_shortages();
  if (!would_help(server)) {
    saved_ = layout_;
    move_pods_from(server);
    if (!would_help(server)) {
      return true;
    }
    std::swap(layout_, saved_);
  }
  layout_.servers[server].state = ServerState::on;
  used_.push_back(server);
  find_shortages();
  return false;
}

void Room::place_pods() {
  for (std::size_t tenant = 0; tenant < layout_.unplaced.size(); ++tenant) {
    for (int& left = layout_.unplaced[tenant]; left > 0; --left) {
      const auto server = scheduler_.choose(layout_.servers, tenant);
      if (!server) {
        break;
      }
      layout_.servers[*server].reserved += site_->tenants[tenant].pod.reservation();
      ++layout_.servers[*server].pods[tenant];
    }
  }
  find_shortages();
}

void Room::find_shortages() {
  lacks_cpu_ = cpu_is_short();
  short_tenants_.clear();
  for (const Kind& kind : kinds_) {
    const bool kind_is_short = lacks_headroom(kind);
    std::ranges::copy_if(kind.tenants, std::back_inserter(short_tenants_), [&](std::size_t tenant) {
      return kind_is_short || layout_.unplaced[tenant] > 0;
    });
  }
}

bool Room::lacks_headroom(const Kind& kind) const {
  int hosts = 0;
  std::int64_t places = 0;
  for (const std::size_t server : used_) {
    hosts += kind.pods_when_empty[server] > 0 ? 1 : 0;
    places += kind.pods_when_empty[server];
  }
  if (hosts < kind.spread || pods_follow_servers_) {
    return hosts < kind.spread;
  }
  auto missing = static_cast<std::int64_t>(headroom_servers_ * static_cast<double>(places) / hosts);
  for (auto server = used_.begin(); server != used_.end() && missing > 0; ++server) {
    if (kind.pods_when_empty[*server] > 0) {
      missing -=
          (site_->servers[*server].capacity - layout_.servers[*server].reserved).how_many(kind.pod);
    }
  }
  return missing > 0;
}

// Pods whose limit is above their request can fill a server that reservations leave half empty.
bool Room::cpu_is_short() const {
  double cores = 0;
  for (const std::size_t server : used_) {
    cores += to_cores(site_->servers[server].capacity.cpu) * site_->servers[server].speed;
  }
  return used_.empty() ||
         needed_cores_ > cores * (1 - headroom_servers_ / static_cast<double>(used_.size()));
}

}  // namespace edgewise
