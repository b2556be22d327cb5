#include "world/server_pool.h"

#include <algorithm>
#include <utility>

namespace edgewise {

ServerPool::ServerPool(const Site& site, Recording& recording)
    : site_(&site),
      recording_(&recording),
      states_(site.servers.size(), {.pods = std::vector<int>(site.tenants.size())}),
      machines_(site.servers.size(), {.since = recording.start}) {
  for (std::size_t server = 0; server < states_.size(); ++server) {
    enter_state(server, ServerState::on, recording.start);
  }
}

void ServerPool::place(std::size_t server, std::size_t tenant) {
  states_[server].reserved += site_->tenants[tenant].pod.reservation();
  ++states_[server].pods[tenant];
  ++machines_[server].residents;
}

void ServerPool::release(std::size_t server, std::size_t tenant) {
  states_[server].reserved -= site_->tenants[tenant].pod.reservation();
  --states_[server].pods[tenant];
}

void ServerPool::vacate(std::size_t server, Seconds time) {
  --machines_[server].residents;
  power_off_if_drained(server, time);
}

// Pods are reported gone a little after the fact and in any order, hence `last_needed`.
void ServerPool::power_off_if_drained(std::size_t server, Seconds time) {
  Machine& machine = machines_[server];
  machine.last_needed = std::max(machine.last_needed, time);
  if (states_[server].cordoned && machine.residents == 0) {
    states_[server].cordoned = false;
    enter_state(server, ServerState::off, machine.last_needed);
  }
}

void ServerPool::carry_out(const ServerOrder& order, Seconds now) {
  ServerObservation& state = states_[order.server];
  const std::optional<Seconds> boot_s = site_->servers[order.server].boot_s;
  if (order.action == ServerOrder::Action::start) {
    state.cordoned = false;
    if (state.state == ServerState::off) {
      enter_state(order.server, ServerState::booting, now);
      next_boot_end_ = std::min(next_boot_end_, now + *boot_s);
      ++recording_->site[recording_->minute_at(now)].boots;
    }
  } else if (boot_s && state.takes_pods() &&
             std::ranges::count_if(states_, &ServerObservation::stays_powered) >
                 site_->min_servers) {
    state.cordoned = true;
    power_off_if_drained(order.server, now);
  }
}

void ServerPool::end_boots(Seconds now) {
  next_boot_end_ = never;
  for (std::size_t server = 0; server < states_.size(); ++server) {
    if (states_[server].state != ServerState::booting) {
      continue;
    }
    const Seconds end = machines_[server].since + *site_->servers[server].boot_s;
    if (end <= now) {
      enter_state(server, ServerState::on, now);
    } else {
      next_boot_end_ = std::min(next_boot_end_, end);
    }
  }
}

void ServerPool::book_state(std::size_t server, Seconds until) {
  const PowerDraw& power = site_->servers[server].power;
  const ServerState state = states_[server].state;
  const Watts powered = state == ServerState::booting ? power.peak : power.idle;
  const Seconds since = std::exchange(machines_[server].since, until);
  recording_->spread(since, until, [&](std::size_t minute, Seconds length_s) {
    SiteMinute& booked = recording_->site[minute];
    booked.joules += (state == ServerState::off ? power.standby : powered) * length_s;
    booked.server_s += state == ServerState::off ? 0 : length_s;
  });
}

void ServerPool::enter_state(std::size_t server, ServerState state, Seconds time) {
  book_state(server, time);
  states_[server].state = state;
  if (recording_->keeps_events) {
    recording_->server_events.push_back({time, server, state});
  }
}

void ServerPool::charge_cpu(std::size_t minute, std::span<Seconds> server_cpu_s) {
  for (std::size_t server = 0; server < server_cpu_s.size(); ++server) {
    recording_->site[minute].joules +=
        site_->servers[server].watts_per_busy_core() * std::exchange(server_cpu_s[server], 0);
  }
}

void ServerPool::finish() {
  for (std::size_t server = 0; server < states_.size(); ++server) {
    book_state(server, recording_->end);
  }
  std::ranges::stable_sort(recording_->server_events, {}, &ServerEvent::time);
}

}  // namespace edgewise
