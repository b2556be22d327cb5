#include "world/server_pool.h"

#include <algorithm>
#include <utility>

#include "model/site_fit.h"

namespace edgewise {

ServerPool::ServerPool(const Site& site, const History& history, Recording& recording)
    : site_(&site),
      history_(&history),
      recording_(&recording),
      states_(empty_servers(site)),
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
  if (state.failed) {
    return;
  }
  if (order.action == ServerOrder::Action::start) {
    state.cordoned = false;
    if (state.state == ServerState::off) {
      enter_state(order.server, ServerState::booting, now);
      next_boot_end_ = std::min(next_boot_end_, now + *boot_s);
      ++recording_->site[recording_->minute_at(now)].boots;
    }
  } else if (site_->servers[order.server].may_go_off() && state.takes_pods() &&
             std::ranges::count_if(states_, &ServerObservation::stays_powered) >
                 site_->min_servers) {
    state.cordoned = true;
    power_off_if_drained(order.server, now);
  }
}

void ServerPool::fail(std::size_t server, Seconds now) {
  states_[server].failed = true;
  if (states_[server].state == ServerState::on) {
    states_[server].cordoned = true;
    power_off_if_drained(server, now);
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
  const Server& machine = site_->servers[server];
  const PowerDraw& power = machine.power;
  const ServerState state = states_[server].state;
  const Watts idle = power.idle + machine.watts_per_busy_core() * to_cores(machine.overhead.cpu);
  const Watts powered = state == ServerState::booting ? power.peak : idle;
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

double ServerPool::hosted_cores(std::size_t server, Seconds from, Seconds to) const {
  const auto use = history_->hosted_cores.find(server);
  if (use == history_->hosted_cores.end()) {
    return 0;
  }
  const Server& machine = site_->servers[server];
  return std::min(use->second.requests_between(from, to) / (to - from),
                  to_cores(machine.all_cpu() - machine.overhead.cpu));
}

void ServerPool::charge_cpu(std::size_t minute, std::span<Seconds> server_cpu_s) {
  const Seconds from = recording_->start_of(minute);
  const Seconds length_s = recording_->length_of(minute);
  for (const auto& [server, use] : history_->hosted_cores) {
    server_cpu_s[server] += hosted_cores(server, from, from + length_s) * length_s;
  }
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
