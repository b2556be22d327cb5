#include "policy/power/headroom_check.h"

#include <algorithm>
#include <functional>

#include "policy/drain/room_move.h"

#include "model/scheduling/pods_apart.h"

namespace edgewise {

HeadroomCheck::HeadroomCheck(const Site& site, double headroom_servers,
                             std::vector<int> likely_pods)
    : site_(&site),
      scheduler_(site),
      headroom_servers_(headroom_servers),
      likely_pods_(std::move(likely_pods)),
      expected_(site),
      layout_{.servers = empty_servers(site)},
      can_surge_(site.tenants.size()),
      most_to_add_(site.tenants.size()),
      needed_(site.tenants.size()) {}

void HeadroomCheck::group_tenants() {
  const Site& site = *site_;
  kinds_.clear();
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    const Tenant& settings = site.tenants[tenant];
    Kind own{.pod = settings.pod.reservation(),
             .spread = settings.spread,
             .has_spare_pods = needed_[tenant].has_value(),
             .rolls = settings.rolls_with_extra_pod()};
    for (std::size_t server = 0; server < site.servers.size(); ++server) {
      const std::int64_t pods =
          std::min(site.servers[server].capacity.how_many(own.pod), most_on_one_server(settings));
      own.pods_when_empty.push_back(scheduler_.may_run(tenant, server) ? pods : 0);
    }
    has_rules_between_pods_ |= depends_on_other_pods(tenant);
    auto kind = std::ranges::find_if(kinds_, [&](const Kind& other) {
      return other.pod == own.pod && other.spread == own.spread &&
             other.has_spare_pods == own.has_spare_pods && other.rolls == own.rolls &&
             other.pods_when_empty == own.pods_when_empty && !depends_on_other_pods(tenant) &&
             !depends_on_other_pods(other.tenants.front());
    });
    if (kind == kinds_.end()) {
      kind = kinds_.insert(kind, std::move(own));
    }
    kind->tenants.push_back(tenant);
  }
}

bool HeadroomCheck::depends_on_other_pods(std::size_t tenant) const {
  return scheduler_.fit().kind(tenant).depends_on_other_pods();
}

void HeadroomCheck::observe(const Observation& observation) {
  layout_.unplaced.clear();
  needs_room_to_roll_ = false;
  expected_.observe(observation);
  bool kinds_are_stale = kinds_.empty();
  for (const TenantObservation& seen : observation.tenants) {
    const std::size_t index = layout_.unplaced.size();
    const Tenant& tenant = site_->tenants[index];
    kinds_are_stale |= needed_[index].has_value() != seen.needed.has_value();
    needed_[index] = seen.needed;
    // No server is started for a spare pod.
    layout_.unplaced.push_back(
        seen.needed ? std::clamp(*seen.needed - seen.ready - seen.starting, 0, seen.pending)
                    : seen.pending);
    // A spare server is there for the pods of one that fails.
    const int most = seen.deployment.is_absent ? 0 : tenant.max_replicas;
    most_to_add_[index] =
        site_->spare_servers > 0 ? most : std::min(most - seen.replicas, likely_pods_[index]);
    can_surge_[index] = tenant.drain == Drain::surge && seen.replicas < most;
  }
  if (kinds_are_stale) {
    group_tenants();
  }
  used_.clear();
  for (std::size_t server = 0; server < observation.servers.size(); ++server) {
    const ServerObservation& seen = observation.servers[server];
    ServerObservation& copy = layout_.servers[server];
    if (seen.stays_powered()) {
      copy = seen;
      used_.push_back(server);
    } else if (has_rules_between_pods_) {
      std::ranges::fill(copy.pods, 0);
    }
    copy.state = seen.stays_powered() ? ServerState::on : ServerState::off;
    if (seen.cordoned || seen.has_died) {
      count_displaced_pods(seen);
    }
  }
  place_waiting_pods();
  is_as_observed_ = true;
  forget_stale_refusals();
}

bool HeadroomCheck::can_remember_refusals() const {
  return is_as_observed_ && needs_room_to_roll_ && !expected_.any();
}

void HeadroomCheck::forget_stale_refusals() {
  const auto is_the_same = [](const ServerObservation& now, const ServerObservation& then) {
    return now.state == then.state && (now.state == ServerState::off ||
                                       (now.kept_on == then.kept_on && now.pods == then.pods &&
                                        now.reserved == then.reserved));
  };
  if (!refusals_.servers.empty() &&
      (most_to_add_ != refusals_.most_to_add || can_surge_ != refusals_.can_surge ||
       needed_ != refusals_.needed || layout_.unplaced != refusals_.layout.unplaced ||
       !std::ranges::equal(layout_.servers, refusals_.layout.servers, is_the_same))) {
    refusals_.servers.clear();
  }
}

// Counts the pods that will soon need a place. Those on a cordoned server have no replacements yet,
// unless they surge. Those on a dead server are replaced after minutes, in which another can boot.
void HeadroomCheck::count_displaced_pods(const ServerObservation& server) {
  for (std::size_t tenant = 0; tenant < server.pods.size(); ++tenant) {
    const bool is_displaced =
        server.has_died ? !needed_[tenant] : site_->tenants[tenant].drain != Drain::surge;
    layout_.unplaced[tenant] += is_displaced ? server.pods[tenant] : 0;
  }
}

void HeadroomCheck::place_waiting_pods() {
  before_placing_.reset();
  if (std::ranges::any_of(layout_.unplaced, [](int pods) { return pods > 0; })) {
    before_placing_ = layout_;
  }
  place_pods();
}

void HeadroomCheck::need_cores(double cores) {
  needed_cores_ = cores;
  lacks_cpu_ = cpu_is_short();
}

void HeadroomCheck::need_room_for(std::vector<int> other_pods) {
  expected_.expect(std::move(other_pods));
  find_shortages();
}

void HeadroomCheck::need_room_to_roll() {
  needs_room_to_roll_ = true;
}

// Whether the server, which is not in use, would take one of the tenant's pods if it were.
bool HeadroomCheck::would_take(std::size_t tenant, std::size_t server) {
  if (!scheduler_.may_run(tenant, server) || !depends_on_other_pods(tenant)) {
    return scheduler_.may_run(tenant, server);
  }
  layout_.servers[server].state = ServerState::on;
  const bool is_barred = scheduler_.fit().barred_by_other_pods(tenant, layout_.servers)[server];
  layout_.servers[server].state = ServerState::off;
  return !is_barred;
}

bool HeadroomCheck::would_help(std::size_t server) {
  const auto may_run = [&](std::size_t tenant) { return would_take(tenant, server); };
  return std::ranges::any_of(short_tenants_, may_run) || expected_.would_use(server) ||
         (lacks_cpu_ && std::ranges::any_of(kinds_, [&](const Kind& kind) {
            return kind.pods_when_empty[server] > 0;
          }));
}

bool HeadroomCheck::try_with(std::size_t server) {
  if (is_used(server) || !would_help(server)) {
    return false;
  }
  take(server);
  return true;
}

// The server adds its whole capacity, as any pods that are still on it are counted as displaced.
// Waiting pods are placed again from the start, just as the next step will place them. Otherwise
// that step could find a shortage that this one did not, and start a second server.
void HeadroomCheck::take(std::size_t server) {
  is_as_observed_ = false;
  if (before_placing_) {
    layout_ = *before_placing_;
  }
  layout_.servers[server] = {.pods = std::vector<int>(site_->tenants.size())};
  used_.push_back(server);
  place_waiting_pods();
}

// Spare pods need not move, and those on other servers make room for the needed ones.
int HeadroomCheck::pods_to_move(std::size_t tenant, std::size_t server) const {
  const int here = layout_.servers[server].pods[tenant];
  if (!needed_[tenant]) {
    return here;
  }
  int lacking = depends_on_other_pods(tenant) ? *needed_[tenant] : 0;
  for (const std::size_t other : used_) {
    lacking -= layout_.servers[other].pods[tenant];
  }
  return std::clamp(lacking, 0, here);
}

void HeadroomCheck::switch_off(std::size_t server) {
  std::erase(used_, server);
  layout_.servers[server].state = ServerState::off;
}

void HeadroomCheck::move_pods_from(std::size_t server) {
  for (std::size_t tenant = 0; tenant < layout_.unplaced.size(); ++tenant) {
    layout_.unplaced[tenant] += pods_to_move(tenant, server);
  }
  std::ranges::fill(layout_.servers[server].pods, 0);
}

// Whether more pods have no place than when the layout was saved.
bool HeadroomCheck::has_lost_a_place() const {
  return !std::ranges::equal(layout_.unplaced, saved_.unplaced, std::less_equal{});
}

// A surge's pods are placed while those that they replace still count for anti-affinity and spread.
bool HeadroomCheck::replacements_fit(std::size_t server) {
  for (std::size_t tenant = 0; tenant < layout_.unplaced.size(); ++tenant) {
    layout_.unplaced[tenant] += pods_to_move(tenant, server);
    if (site_->tenants[tenant].drain != Drain::surge) {
      layout_.servers[server].pods[tenant] = 0;
    }
  }
  place_pods();
  const bool fit = !has_lost_a_place();
  layout_ = saved_;
  return fit;
}

void HeadroomCheck::give_up(std::size_t server) {
  is_as_observed_ = false;
  switch_off(server);
  move_pods_from(server);
  place_waiting_pods();
}

// If they do not, the layout is left as it was.
bool HeadroomCheck::pods_fit_elsewhere(std::size_t server) {
  saved_ = layout_;
  lacked_headroom_ = true;
  if (!has_rules_between_pods_ || replacements_fit(server)) {
    move_pods_from(server);
    place_pods();
    if (!has_lost_a_place() && !would_help(server)) {
      return true;
    }
    const bool needs_room_to_roll = std::exchange(needs_room_to_roll_, false);
    find_shortages();
    lacked_headroom_ = !has_lost_a_place() && would_help(server);
    needs_room_to_roll_ = needs_room_to_roll;
  }
  std::swap(layout_, saved_);
  return false;
}

// A drain moves a pod for the sake of one that has no place, or of a rollout, but not of headroom.
bool HeadroomCheck::pods_fit_after_a_move(std::size_t server) {
  if (lacked_headroom_) {
    return false;
  }
  const std::vector<ServerObservation> before = layout_.servers;
  const auto is_allowed = [&](const RoomMove& move) {
    return can_surge_[move.kind] && !needed_[move.kind] && before[server].pods[move.kind] == 0;
  };
  const auto is_enough = [&](std::vector<ServerObservation>& moved) {
    layout_.servers = std::move(moved);
    return pods_fit_elsewhere(server);
  };
  if (find_room_move(scheduler_.fit(), before, {is_allowed, is_enough})) {
    return true;
  }
  layout_.servers = before;
  return false;
}

bool HeadroomCheck::would_add_up_without(std::size_t server) const {
  Resources free;
  double cores = 0;
  for (const std::size_t other : used_) {
    free -= layout_.servers[other].reserved;
    if (other != server) {
      free += site_->servers[other].capacity;
      cores += to_cores(site_->servers[other].capacity.cpu) * site_->servers[other].speed;
    }
  }
  // Spare pods need not move, so what is reserved then says little.
  const bool has_spare_pods = std::ranges::any_of(kinds_, &Kind::has_spare_pods);
  return !lacks_cpu_with(cores, used_.size() - 1) &&
         (has_spare_pods || (free.memory >= 0 && free.cpu >= 0 && free.pods >= 0));
}

bool HeadroomCheck::try_without(std::size_t server) {
  const bool remembers = can_remember_refusals();
  if (remembers && std::ranges::count(refusals_.servers, server) > 0) {
    return false;
  }
  switch_off(server);
  find_shortages();
  const bool lacks_only_room = !lacks_cpu_;
  // Moving pods only takes room away, so a shortage before they move settles it cheaply.
  if (!would_help(server) && (pods_fit_elsewhere(server) || pods_fit_after_a_move(server))) {
    is_as_observed_ = false;
    return true;
  }
  layout_.servers[server].state = ServerState::on;
  used_.push_back(server);
  find_shortages();
  if (remembers && lacks_only_room) {
    if (refusals_.servers.empty()) {
      refusals_ = {layout_, most_to_add_, can_surge_, needed_};
    }
    refusals_.servers.push_back(server);
  }
  return false;
}

void HeadroomCheck::place_pods() {
  for (std::size_t tenant = 0; tenant < layout_.unplaced.size(); ++tenant) {
    for (int& left = layout_.unplaced[tenant]; left > 0; --left) {
      const auto server = scheduler_.choose(layout_.servers, tenant);
      if (!server) {
        break;
      }
      scheduler_.fit().place(tenant, layout_.servers[*server]);
    }
  }
  find_shortages();
}

void HeadroomCheck::find_shortages() {
  lacks_cpu_ = cpu_is_short();
  short_tenants_.clear();
  if (expected_.any()) {
    expected_.reserve(used_, layout_.servers);
  }
  const bool overflows = needed_pods_overflow();
  for (const Kind& kind : kinds_) {
    const bool kind_is_short = lacks_headroom(kind) || (kind.has_spare_pods && overflows);
    std::ranges::copy_if(kind.tenants, std::back_inserter(short_tenants_), [&](std::size_t tenant) {
      return kind_is_short || layout_.unplaced[tenant] > 0;
    });
  }
  expected_.release(layout_.servers);
}

bool HeadroomCheck::lacks_headroom(const Kind& kind) const {
  int hosts = 0;
  std::int64_t places = 0;
  for (const std::size_t server : used_) {
    hosts += kind.pods_when_empty[server] > 0 ? 1 : 0;
    places += kind.pods_when_empty[server];
  }
  if (hosts < kind.spread || kind.has_spare_pods) {
    return hosts < kind.spread;
  }
  int most_to_add = 0;
  for (const std::size_t tenant : kind.tenants) {
    most_to_add = std::max(most_to_add, most_to_add_[tenant]);
  }
  const auto missing = static_cast<std::int64_t>(
      std::min<double>(headroom_servers_ * static_cast<double>(places) / hosts, most_to_add));
  if (const std::size_t tenant = kind.tenants.front();
      missing > 0 && depends_on_other_pods(tenant)) {
    std::vector<ServerObservation> servers = layout_.servers;
    if (scheduler_.fit().fill(tenant, servers, static_cast<int>(missing)) < missing) {
      return true;
    }
  }
  const std::int64_t to_roll = needs_room_to_roll_ && kind.rolls ? 1 : 0;
  return !has_room_for(kind, std::max(missing, to_roll));
}

bool HeadroomCheck::has_room_for(const Kind& kind, std::int64_t pods) const {
  for (auto server = used_.begin(); server != used_.end() && pods > 0; ++server) {
    if (kind.pods_when_empty[*server] > 0) {
      pods -=
          site_->servers[*server].capacity.how_many(kind.pod, layout_.servers[*server].reserved);
    }
  }
  return pods <= 0;
}

// Whether the tenants with spare pods would overfill the servers even with those pods gone.
bool HeadroomCheck::needed_pods_overflow() const {
  double share = 0;
  for (const Kind& kind : kinds_) {
    if (!kind.has_spare_pods || depends_on_other_pods(kind.tenants.front())) {
      continue;
    }
    double places = 0;
    for (const std::size_t server : used_) {
      places += static_cast<double>(kind.pods_when_empty[server]);
    }
    for (const std::size_t tenant : kind.tenants) {
      share += places > 0 ? *needed_[tenant] / places : 0;
    }
  }
  return share > 1 + 1e-9;
}

// Pods whose limit is above their request can fill a server that reservations leave half empty.
bool HeadroomCheck::cpu_is_short() const {
  double cores = 0;
  for (const std::size_t server : used_) {
    cores += to_cores(site_->servers[server].capacity.cpu) * site_->servers[server].speed;
  }
  return lacks_cpu_with(cores, used_.size());
}

bool HeadroomCheck::lacks_cpu_with(double cores, std::size_t servers) const {
  return servers == 0 || needed_cores_ + expected_.cores() >
                             cores * (1 - headroom_servers_ / static_cast<double>(servers));
}

}  // namespace edgewise
