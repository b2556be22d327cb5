#include "policy/nodes/node_control.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "policy/drain/making_room.h"
#include "policy/registry.h"

namespace edgewise {

using Stage = PowerMark::Stage;

NodeControl::NodeControl(const Site& site, const Choice& power, const ControlOptions& options,
                         const Json& scaler_state, const Json& state)
    : site_(&site),
      options_(options),
      has_node_scaler_(power.method != all_on),
      scaler_(
          method_named(power_methods(), power.method).start(site, power.settings, scaler_state)),
      cycles_(site, part_of(state, "boots")),
      pending_(part_of(state, "offers")),
      lingering_(site),
      calendar_(site, options) {
  for (const Json& entry : part_of(state, "blocked")) {
    const int server = integer_at(entry, "server", 0, static_cast<int>(site.servers.size()) - 1);
    blocked_[server] = {{text_of(entry, {"why"}), part_of(entry, "is_needed") == true},
                        number_at(entry, "checked", -never, never)};
  }
}

Json NodeControl::state() const {
  Json blocked = Json::array();
  for (const auto& [server, entry] : blocked_) {
    blocked.push_back({{"server", server},
                       {"why", entry.obstacle.why},
                       {"is_needed", entry.obstacle.more_servers_would_do},
                       {"checked", entry.checked}});
  }
  return {{"boots", cycles_.state()}, {"offers", pending_.state()}, {"blocked", blocked}};
}

void NodeControl::begin_step(const Observation& observation, Seconds now, Decision& decision) {
  now_ = now;
  pods_ = observation.pods;
  workloads_.reset();
  decision.nodes.clear();
  decision.moves.clear();
  stages_.emplace(*site_, options_, orders_.emplace(observation.nodes, decision.nodes), now);
  wake_tests_.emplace(*site_, observation.nodes, now);
  view_.resize(observation.nodes.size());
}

const Workloads& NodeControl::workloads() {
  return workloads_ ? *workloads_ : workloads_.emplace(pods_->pod_layout(), view_, tenants_, now_);
}

// First any that need no boot, then those that have not failed, and then by their idle watts.
std::vector<std::size_t> NodeControl::startable_servers(bool pod_waits) const {
  std::vector<std::size_t> servers;
  for (std::size_t server = 0; server < site_->servers.size(); ++server) {
    if (stages_->can_start(server, pod_waits) || (pod_waits && stages_->is_draining(server))) {
      servers.push_back(server);
    }
  }
  std::ranges::stable_sort(servers, {}, [&](std::size_t server) {
    const ServerObservation& seen = view_[server];
    return std::tuple(!seen.cordoned, seen.failed, seen.is_stopping,
                      site_->servers[server].power.idle, seen.boots);
  });
  return servers;
}

void NodeControl::start(std::size_t node, std::string_view why, Decision& decision,
                        bool pod_waits) {
  if (!stages_->start(node, why, pod_waits)) {
    return;
  }
  const bool boots = orders_->mark(node).stage == Stage::booting;
  view_[node].state = boots ? ServerState::booting : ServerState::on;
  view_[node].cordoned = false;
  workloads_.reset();
  if (node < site_->servers.size()) {
    decision.power.orders.push_back({node, ServerOrder::Action::start});
    decision.servers[node].state = orders_->mark(node).stage_name();
  }
}

void NodeControl::start_what_must_be_on(Decision& decision) {
  for (std::size_t node = 0; node < view_.size(); ++node) {
    if (!orders_->mark(node).keeps_cordoned()) {
      continue;
    }
    if (!may_switch_off(node)) {
      start(node, "the plan never switches it off", decision);
    } else if (conditions_.is_blind) {
      start(node, "no data", decision);
    } else if (stages_->is_draining(node) && !decision.servers[node].why.empty()) {
      start(node, decision.servers[node].why, decision);
    }
  }
}

void NodeControl::start_for_wake_tests(Decision& decision) {
  for (std::size_t server = 0; server < site_->servers.size(); ++server) {
    if (const std::string_view why = wake_tests_->why_it_is_started(server); !why.empty()) {
      start(server, why, decision);
    }
  }
}

void NodeControl::start_for_pending_pods(Decision& decision) {
  const std::vector<PendingPods::Start> starts =
      pending_.servers_to_start(workloads(), startable_servers(true));
  if (const std::vector<std::size_t>& waiting = workloads().waiting(); !waiting.empty()) {
    if (const PodObservation& oldest = workloads().pod(waiting.front());
        now_ - oldest.created >= scheduling_patience_s) {
      decision.problems.push_back(
          {.code = "PodsPending", .message = fmt::format("the pod {} has no place", oldest.name)});
    }
  }
  for (const auto& [server, why] : starts) {
    decision.power.reason = "a pod has no place";
    start(server, why, decision, true);
  }
}

Obstacle NodeControl::look_for_obstacle(std::size_t server) {
  Obstacle obstacle =
      obstacle_to_drain(workloads(), server, orders_->mark(server), startable_servers(false));
  if (obstacle.why.empty()) {
    blocked_.erase(server);
  } else {
    blocked_[server] = {obstacle, now_};
  }
  return obstacle;
}

void NodeControl::begin_drain(std::size_t server, Decision& decision) {
  const PowerMark& mark = orders_->mark(server);
  if (conditions_.is_in_doubt || !decision.nodes.empty() || pending_.is_awaited(server, now_)) {
    decision.power.reason = "a server is spare, but the site is not steady";
  } else if (const Obstacle obstacle = look_for_obstacle(server); !obstacle.why.empty()) {
    decision.power.reason = "a spare server cannot be drained";
  } else {
    PowerMark draining = mark.moved_to(Stage::draining, now_);
    draining.surges = obstacle.first_to_move
                          ? surge_to_make_room(workloads()[*obstacle.first_to_move])
                          : surges_for(workloads(), server, mark);
    orders_->note(server, std::move(draining), "Cordoned", "it is spare, and is being emptied");
    decision.power.orders.push_back({server, ServerOrder::Action::drain});
  }
}

// Returns whether the drain is still at that stage.
bool NodeControl::go_on_making_room(std::size_t node, Decision& decision) {
  const PowerMark& stored = orders_->seen(node).mark;
  auto [state, move] = make_room(workloads(), node, stored, !conditions_.is_in_doubt);
  if (state == RoomMaking::State::not_at_that_stage) {
    return false;
  }
  if (state == RoomMaking::State::done) {
    // The node's own pods get the whole of the time that a drain may take.
    PowerMark mark = stored;
    mark.since = now_;
    mark.surges = surges_for(workloads(), node, stored);
    orders_->write(node, std::move(mark));
  } else if (state == RoomMaking::State::failed || now_ - stored.since > options_.drain_timeout_s) {
    orders_->fail(node, Stage::on, now_, "DrainFailed",
                  "no pod could be moved to make room for its own");
  } else {
    const WorkloadObservation& moving = *workloads()[move.workload].seen;
    decision.servers[node].why = waits_[node] =
        moving.refusal.empty()
            ? fmt::format("it waits: a pod of {} is moving to make room", moving.name)
            : fmt::format("it waits: {}", moving.refusal);
    decision.moves.push_back(std::move(move));
  }
  return true;
}

void NodeControl::go_on_draining(std::size_t node, Decision& decision) {
  const PowerMark& stored = orders_->seen(node).mark;
  if (const std::string why = why_drain_cannot_end(workloads(), node, stored); !why.empty()) {
    orders_->fail(node, Stage::on, now_, "DrainFailed", why);
    return;
  }
  if (const Obstacle obstacle = look_for_obstacle(node); !obstacle.why.empty()) {
    start(node, obstacle.why, decision);
    return;
  }
  if (go_on_making_room(node, decision)) {
    return;
  }
  std::vector<MoveOrder> moves;
  const std::string waits_for =
      advance_drain(workloads(), node, stored, !conditions_.is_in_doubt, moves);
  if (waits_for.empty()) {
    stages_->stop(node);
  } else if (now_ - stored.since > options_.drain_timeout_s) {
    orders_->fail(node, Stage::on, now_, "DrainTimedOut", "it was not empty in time: " + waits_for);
  } else {
    std::ranges::move(moves, std::back_inserter(decision.moves));
    decision.servers[node].why = waits_[node] = "it waits: " + waits_for;
    PowerMark mark = stored;
    mark.surges = surges_for(workloads(), node, stored);
    if (mark != stored) {
      orders_->write(node, std::move(mark));
    }
  }
}

void NodeControl::end_extra_pods(std::size_t node, Decision& decision) {
  const std::vector<std::string> ended =
      end_surges(workloads(), orders_->seen(node).mark.surges, decision.moves);
  if (!ended.empty()) {
    PowerMark mark = orders_->mark(node);
    for (const std::string& workload : ended) {
      mark.surges.erase(workload);
    }
    orders_->write(node, std::move(mark));
  }
}

void NodeControl::take_orders(const Observation& observation, const Decision& decision) {
  tenants_ = {observation.tenants,
              options_.sets_scale ? decision.tenants : std::span<const ScaleOrder>()};
}

PowerAdvice NodeControl::ask_scaler(const Observation& observation, const Decision& decision) {
  if (!has_node_scaler_) {
    return scaler_->step(observation, now_);
  }
  const auto powered = static_cast<int>(
      std::ranges::count_if(observation.servers, &ServerObservation::stays_powered));
  const CalendarFloor::Floor fewest = calendar_.at(observation.origin + now_, powered);
  Observation seen = lingering_.left_out_of(observation, decision.tenants, now_);
  seen.min_servers = fewest.servers;
  PowerAdvice advice = scaler_->step(seen, now_);
  const bool is_held =
      powered < fewest.servers || (powered == fewest.servers && advice.orders.empty());
  if (is_held && !fewest.why.empty()) {
    advice.reason = fewest.why;
  }
  return advice;
}

void NodeControl::decide(const Observation& observation, Decision& decision) {
  take_orders(observation, decision);
  const PowerAdvice advice = ask_scaler(observation, decision);
  decision.power.orders.clear();
  decision.power.reason = advice.reason;
  decision.power.is_exchange = advice.is_exchange;

  start_what_must_be_on(decision);
  for (const auto& [server, action] : advice.orders) {
    if (action == ServerOrder::Action::start) {
      start(server, advice.reason, decision, observation.has_waiting_pods());
    }
  }
  if (observation.has_waiting_pods()) {
    start_for_pending_pods(decision);
  } else {
    pending_.forget();
  }
  start_for_wake_tests(decision);

  for (std::size_t node = 0; node < view_.size() && options_.takes_servers_out; ++node) {
    const NodeObservation& seen = observation.nodes[node];
    if (seen.mark.stage == Stage::draining && stages_->is_draining(node)) {
      go_on_draining(node, decision);
    }
  }
  for (const auto& [server, action] : advice.orders) {
    if (action == ServerOrder::Action::drain) {
      begin_drain(server, decision);
    }
  }
  for (std::size_t node = 0; node < view_.size() && options_.takes_servers_out; ++node) {
    if (!observation.nodes[node].mark.surges.empty() && !observation.nodes[node].is_paused) {
      end_extra_pods(node, decision);
    }
  }
  look_again_at_blocked();
  explain(decision);
}

// Checks again the servers that could not be drained, for the next step. While a new server fills,
// the obstacle may clear at any moment, so they are then checked at every step.
void NodeControl::look_again_at_blocked() {
  constexpr Seconds filling_s = 5 * minute_s;
  Seconds pause_s = steps_to_be_sure * site_->metrics.interval_s;
  for (std::size_t node = 0; node < view_.size() && !blocked_.empty(); ++node) {
    if (view_[node].takes_pods() && now_ - orders_->seen(node).ready_changed < filling_s) {
      pause_s = 0;
    }
  }
  for (auto entry = blocked_.begin(); entry != blocked_.end();) {
    const std::size_t server = entry->first;
    const Seconds checked = (entry++)->second.checked;
    if (!view_[server].takes_pods()) {
      blocked_.erase(server);
    } else if (now_ - checked >= pause_s) {
      look_for_obstacle(server);
    }
  }
}

void NodeControl::explain(Decision& decision) const {
  const bool is_one_leaving = std::ranges::count(decision.power.orders, ServerOrder::Action::drain,
                                                 &ServerOrder::action) > 0;
  for (std::size_t server = 0; server < site_->servers.size(); ++server) {
    std::string_view& why = decision.servers[server].why;
    if (why.empty() && orders_->mark(server).stage == Stage::draining) {
      why = "it is spare, and is being emptied";
    } else if (why.empty() && view_[server].takes_pods() && is_one_leaving) {
      why = "another server goes off first";
    } else if (why.empty() && view_[server].takes_pods()) {
      const auto blocked = blocked_.find(server);
      why = blocked == blocked_.end() ? decision.power.reason : blocked->second.obstacle.why;
    } else if (why.empty() && !view_[server].cordoned) {
      why =
          view_[server].state == ServerState::booting ? "it is not Ready yet" : "it is not needed";
    }
  }
}

void NodeControl::let_go(const Observation& observation, Seconds now, Decision& decision) {
  begin_step(observation, now, decision);
  take_orders(observation, decision);
  for (std::size_t node = 0; node < view_.size(); ++node) {
    if (options_.takes_servers_out && (stages_->is_draining(node) || stages_->is_drained(node))) {
      end_surges(workloads(), observation.nodes[node].mark.surges, decision.moves);
      orders_->note(node, {}, "Uncordoned", "it stays on: edgewise is stopping");
    }
  }
}

}  // namespace edgewise
