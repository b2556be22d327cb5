#include "world/kubernetes/server_pool.h"

#include <algorithm>
#include <utility>

#include "model/power.h"
#include "model/scheduling/site_fit.h"

namespace edgewise {

ServerPool::ServerPool(const Site& site, const History& history, Recording& recording)
    : site_(&site),
      history_(&history),
      recording_(&recording),
      states_(empty_servers(site)),
      machines_(site.servers.size(), {.since = recording.start}) {
  for (std::size_t server = 0; server < states_.size(); ++server) {
    nodes_.push_back({.name = site.servers[server].name});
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
  power_off_if_failed(server, time);
}

// Pods are reported gone a little after the fact and in any order, hence `last_needed`.
void ServerPool::power_off_if_failed(std::size_t server, Seconds time) {
  Machine& machine = machines_[server];
  machine.last_needed = std::max(machine.last_needed, time);
  if (states_[server].failed && states_[server].state != ServerState::off &&
      machine.residents == 0) {
    enter_state(server, ServerState::off, machine.last_needed);
  }
}

void ServerPool::carry_out(const NodeOrder& order, Seconds now) {
  const Server& server = site_->servers[order.node];
  ServerObservation& state = states_[order.node];
  NodeObservation& node = nodes_[order.node];
  node.mark = order.mark;
  node.is_cordoned = order.mark.keeps_cordoned();
  state.cordoned = node.is_cordoned || state.failed;
  if (order.hook == Hook::none) {
    return;
  }
  const bool is_off = state.state == ServerState::off;
  node.hook = {order.hook};
  if (order.hook == Hook::start) {
    node.hook.result = is_off ? HookObservation::Result::was_off : HookObservation::Result::was_on;
  }
  if (order.hook == Hook::start && is_off && !state.failed) {
    enter_state(order.node, ServerState::booting, now);
    next_boot_end_ = std::min(next_boot_end_, now + server.boot_s.value_or(0));
    ++recording_->site[recording_->minute_at(now)].boots;
  } else if (order.hook == Hook::stop && !is_off && server.may_go_off() &&
             machines_[order.node].residents == 0) {
    enter_state(order.node, ServerState::off, now);
  }
}

void ServerPool::fail(std::size_t server, Seconds now) {
  states_[server].failed = true;
  states_[server].cordoned = true;
  nodes_[server].is_ready = false;
  power_off_if_failed(server, now);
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
  const ServerState state = states_[server].state;
  const Watts powered = state == ServerState::booting
                            ? boot_watts(machine)
                            : watts_at(machine, to_cores(machine.overhead.cpu));
  const Seconds since = std::exchange(machines_[server].since, until);
  recording_->spread(since, until, [&](std::size_t minute, Seconds length_s) {
    SiteMinute& booked = recording_->site[minute];
    booked.joules += (state == ServerState::off ? machine.power.standby : powered) * length_s;
    booked.server_s += state == ServerState::off ? 0 : length_s;
  });
}

void ServerPool::enter_state(std::size_t server, ServerState state, Seconds time) {
  book_state(server, time);
  states_[server].state = state;
  nodes_[server].is_ready = state == ServerState::on;
  nodes_[server].ready_changed = time;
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
        joules_above_idle(site_->servers[server], std::exchange(server_cpu_s[server], 0), length_s);
  }
}

void ServerPool::finish() {
  for (std::size_t server = 0; server < states_.size(); ++server) {
    book_state(server, recording_->end);
  }
  std::ranges::stable_sort(recording_->server_events, {}, &ServerEvent::time);
}

}  // namespace edgewise
