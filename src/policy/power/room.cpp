#include "policy/power/room.h"

#include <algorithm>
#include <numeric>

#include "model/capacity.h"
#include "world/scheduler.h"

namespace edgewise {

Room::Room(const Site& site, double headroom_servers)
    : site_(&site), headroom_servers_(headroom_servers) {
  for (std::size_t index = 0; index < site.tenants.size(); ++index) {
    const Tenant& tenant = site.tenants[index];
    const Resources pod = tenant.pod.reservation();
    most_cores_a_pod_.push_back(to_cores(usable_cpu(site, tenant)));
    auto size = std::ranges::find(sizes_, pod, &Size::pod);
    if (size == sizes_.end()) {
      size = sizes_.insert(size, {.pod = pod});
      for (const Server& server : site.servers) {
        size->pods_when_empty.push_back(server.capacity.how_many(pod));
      }
    }
    size->tenants.push_back(index);
  }
}

void Room::observe(const Observation& observation) {
  layout_.servers.assign(observation.servers.begin(), observation.servers.end());
  for (ServerObservation& server : layout_.servers) {
    server.state = server.stays_powered() ? ServerState::on : ServerState::off;
    server.cordoned = false;
  }
  layout_.unplaced.clear();
  used_cores_ = 0;
  for (const TenantObservation& tenant : observation.tenants) {
    // Without a sample, the pods may be using all that they can.
    used_cores_ += tenant.sample ? std::accumulate(tenant.sample->pod_cores.begin(),
                                                   tenant.sample->pod_cores.end(), 0.0)
                                 : tenant.ready * most_cores_a_pod_[layout_.unplaced.size()];
    layout_.unplaced.push_back(tenant.pending);
  }
  place_pods();
}

bool Room::would_help(std::size_t server) const {
  return std::ranges::any_of(short_tenants_, [&](std::size_t tenant) {
    return site_->servers[server].capacity.holds(site_->tenants[tenant].pod.reservation());
  });
}

// The pods still on a cordoned server have replacements elsewhere, so it adds its whole capacity.
bool Room::try_with(std::size_t server) {
  if (is_used(server) || !would_help(server)) {
    return false;
  }
  ServerObservation& added = layout_.servers[server];
  added.state = ServerState::on;
  added.reserved = {};
  std::ranges::fill(added.pods, 0);
  place_pods();
  return true;
}

bool Room::try_without(std::size_t server) {
  ServerObservation& removed = layout_.servers[server];
  // Moving pods only takes room away, so a shortage before they move settles it cheaply.
  removed.state = ServerState::off;
  place_pods();
  if (!would_help(server)) {
    saved_ = layout_;
    std::ranges::transform(layout_.unplaced, removed.pods, layout_.unplaced.begin(), std::plus{});
    place_pods();
    if (!would_help(server)) {
      return true;
    }
    std::swap(layout_, saved_);
  }
  layout_.servers[server].state = ServerState::on;
  place_pods();
  return false;
}

void Room::place_pods() {
  for (std::size_t tenant = 0; tenant < layout_.unplaced.size(); ++tenant) {
    const Resources pod = site_->tenants[tenant].pod.reservation();
    for (int& left = layout_.unplaced[tenant]; left > 0; --left) {
      const auto server = choose_server(site_->servers, layout_.servers, pod);
      if (!server) {
        break;
      }
      layout_.servers[*server].reserved += pod;
      ++layout_.servers[*server].pods[tenant];
    }
  }
  short_tenants_.clear();
  const bool all_are_short = lacks_cpu();
  for (const Size& size : sizes_) {
    const bool size_is_short = all_are_short || lacks_headroom(size);
    std::ranges::copy_if(size.tenants, std::back_inserter(short_tenants_), [&](std::size_t tenant) {
      return size_is_short || layout_.unplaced[tenant] > 0;
    });
  }
}

bool Room::lacks_headroom(const Size& size) const {
  std::int64_t hosts = 0;
  std::int64_t places = 0;
  for (std::size_t server = 0; server < layout_.servers.size(); ++server) {
    if (is_used(server) && size.pods_when_empty[server] > 0) {
      ++hosts;
      places += size.pods_when_empty[server];
    }
  }
  if (hosts == 0) {
    return true;
  }
  auto missing = static_cast<std::int64_t>(headroom_servers_ * static_cast<double>(places) /
                                           static_cast<double>(hosts));
  for (std::size_t server = 0; server < layout_.servers.size() && missing > 0; ++server) {
    if (is_used(server)) {
      missing -=
          (site_->servers[server].capacity - layout_.servers[server].reserved).how_many(size.pod);
    }
  }
  return missing > 0;
}

// Pods whose limit is above their request can fill a server that reservations leave half empty.
bool Room::lacks_cpu() const {
  Millicores cpu = 0;
  int used = 0;
  for (std::size_t server = 0; server < layout_.servers.size(); ++server) {
    if (is_used(server)) {
      cpu += site_->servers[server].capacity.cpu;
      ++used;
    }
  }
  return used == 0 || used_cores_ > to_cores(cpu) * (1 - headroom_servers_ / used);
}

}  // namespace edgewise
