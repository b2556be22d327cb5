#include "world/kubernetes/server_pool.h"

#include <algorithm>
#include <utility>

#include "model/scheduling/site_fit.h"

namespace edgewise {

ServerPool::ServerPool(const Site& site, const History& history, Recording& recording)
    : site_(&site),
      history_(&history),
      recording_(&recording),
      states_(empty_servers(site)),
      machines_(site.servers.size()),
      meter_(site, recording) {
  for (std::size_t server = 0; server < states_.size(); ++server) {
    // A replay is of a site in its long run, and a server's wake test comes only once.
    nodes_.push_back({.name = site.servers[server].name,
                      .mark = {.wake = {.result = WakeTest::Result::passed}}});
    enter_state(server, ServerState::on, recording.start);
    set_power(server, ServerState::on, recording.start);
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
  machines_[server].stopping += site_->tenants[tenant].pod.reservation();
  ++stopping_pods_;
}

void ServerPool::vacate(std::size_t server, std::size_t tenant, Seconds time) {
  machines_[server].stopping -= site_->tenants[tenant].pod.reservation();
  --stopping_pods_;
  --machines_[server].residents;
  power_off_if_failed(server, time);
}

std::vector<ServerObservation> ServerPool::with_stopping_pods() const {
  std::vector<ServerObservation> states = states_;
  for (std::size_t server = 0; server < states.size(); ++server) {
    states[server].reserved += machines_[server].stopping;
  }
  return states;
}

// Pods are reported gone a little after the fact and in any order, hence `last_needed`.
void ServerPool::power_off_if_failed(std::size_t server, Seconds time) {
  Machine& machine = machines_[server];
  machine.last_needed = std::max(machine.last_needed, time);
  if (states_[server].failed && states_[server].state != ServerState::off &&
      machine.residents == 0) {
    enter_state(server, ServerState::off, machine.last_needed);
    set_power(server, ServerState::off, machine.last_needed);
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
  const bool is_off = machines_[order.node].power == ServerState::off;
  node.hook = {order.hook};
  if (order.hook == Hook::start) {
    node.hook.result = is_off ? HookObservation::Result::was_off : HookObservation::Result::was_on;
  }
  if (order.hook == Hook::start && is_off && !state.failed) {
    enter_state(order.node, ServerState::booting, now);
    set_power(order.node, ServerState::booting, now);
    begin_change(order.node, now + server.boot_s.value_or(0));
    ++recording_->site[recording_->minute_at(now)].boots;
  } else if (order.hook == Hook::stop && state.state != ServerState::off && server.may_go_off() &&
             machines_[order.node].residents == 0) {
    const bool was_up = state.state == ServerState::on;
    enter_state(order.node, ServerState::off, now);
    begin_change(order.node, now + (was_up ? server.shutdown_s : 0));
  }
}

void ServerPool::begin_change(std::size_t server, Seconds end) {
  machines_[server].change_ends = end;
  next_change_ = std::min(next_change_, end);
}

void ServerPool::fail(std::size_t server, Seconds now) {
  states_[server].failed = true;
  states_[server].cordoned = true;
  nodes_[server].is_ready = false;
  power_off_if_failed(server, now);
}

void ServerPool::end_changes(Seconds now) {
  next_change_ = never;
  for (std::size_t server = 0; server < states_.size(); ++server) {
    Machine& machine = machines_[server];
    if (machine.change_ends > now) {
      next_change_ = std::min(next_change_, machine.change_ends);
      continue;
    }
    machine.change_ends = never;
    if (states_[server].state == ServerState::booting) {
      enter_state(server, ServerState::on, now);
    }
    if (machine.power != states_[server].state) {
      set_power(server, states_[server].state, now);
    }
  }
}

void ServerPool::enter_state(std::size_t server, ServerState state, Seconds time) {
  states_[server].state = state;
  nodes_[server].is_ready = state == ServerState::on;
  nodes_[server].ready_changed = time;
}

void ServerPool::set_power(std::size_t server, ServerState power, Seconds time) {
  machines_[server].power = power;
  meter_.enter_state(server, power, time);
  if (recording_->keeps_events) {
    recording_->server_events.push_back({time, server, power});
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
  meter_.end_minute(server_cpu_s);
}

void ServerPool::finish() {
  std::ranges::stable_sort(recording_->server_events, {}, &ServerEvent::time);
}

}  // namespace edgewise
