#include "world/faults/invariants.h"

#include <fmt/format.h>

#include <utility>

namespace edgewise {
namespace {

using Kind = Fault::Kind;
using Power = Machine::Power;

// The controller's own limits, as its documentation gives them.
constexpr Seconds documented_drain_timeout_s = 10 * minute_s;
constexpr Seconds documented_pause_s = 5 * minute_s;
constexpr Seconds documented_shutdown_timeout_s = 5 * minute_s;
constexpr Seconds documented_longest_time_off_s = 7 * day_s;

template <typename... Arguments>
void insist(bool holds, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  if (!holds) {
    throw BrokenInvariant(fmt::format(format, std::forward<Arguments>(arguments)...));
  }
}

bool is_placed_pod(const FaultCluster::Pod& pod) {
  return pod.node.has_value();
}

}  // namespace

Invariants::Invariants(const FaultCluster& cluster, std::vector<bool> has_spare_pods)
    : cluster_(&cluster),
      has_spare_pods_(std::move(has_spare_pods)),
      nodes_(cluster.nodes.size()),
      last_least_(has_spare_pods_.size()) {
  has_spare_pods_.resize(cluster.workloads.size());
}

void Invariants::note_restart() {
  unseen_at_ = cluster_->now;
  for (std::size_t node = 0; node < nodes_.size(); ++node) {
    note_lost_call(node);
  }
}

void Invariants::note_lost_call(std::size_t node) {
  nodes_[node].is_order_known = false;
  nodes_[node].booting_s = 0;
  if (cluster_->nodes[node].mark.stage == PowerMark::Stage::booting) {
    nodes_[node].troubled_until = never;
  }
}

// A fault has spoilt its boot, or may have, and the controller has not yet had it back.
bool Invariants::is_troubled(std::size_t node) const {
  return cluster_->now < nodes_[node].troubled_until;
}

// Whether so many pods are too few for a load that has lasted, and that the controller could see.
bool Invariants::is_overloaded(std::size_t index, int pods) const {
  constexpr Seconds lasting_s = 5 * minute_s;
  const Tenant& tenant = cluster_->scenario->site.tenants[index];
  const Seconds since = std::max(cluster_->scenario->demand_at(cluster_->now).from, unseen_at_);
  return cluster_->now - since >= lasting_s && pods < tenant.max_replicas &&
         cluster_->rate_of(index) * tenant.service.cpu_per_request_s >
             pods * to_cores(tenant.most_cpu_for_requests());
}

// A tenant with spare pods needs another only if it would otherwise be overloaded.
bool Invariants::must_get_a_place(const FaultCluster::Pod& pod) const {
  const OtherWorkload::Kind kind = cluster_->workloads[pod.workload].spec.kind;
  if (kind == OtherWorkload::Kind::gated || kind == OtherWorkload::Kind::controller) {
    return false;
  }
  if (!has_spare_pods_[pod.workload]) {
    return true;
  }
  const Tenant& tenant = cluster_->scenario->site.tenants[pod.workload];
  const int placed = cluster_->pods_of(pod.workload, is_placed_pod);
  const bool is_stalled = cluster_->is_rolling_out(pod.workload) &&
                          placed == cluster_->pods_of(pod.workload, is_ready_pod);
  return placed < tenant.min_replicas || is_stalled || is_overloaded(pod.workload, placed);
}

// A pod's clock runs while a sound server that would take it is off. It starts again after a boot
// that a fault has spoilt.
void Invariants::check_waiting_pods() {
  const Site& site = cluster_->scenario->site;
  const PowerSwitch& power_switch = cluster_->scenario->power_switch;
  Seconds boot_s = 0;
  for (std::size_t node = 0; node < nodes_.size(); ++node) {
    if (is_troubled(node) && cluster_->nodes[node].mark.stage == PowerMark::Stage::booting) {
      waited_s_.clear();
      return;
    }
    boot_s = std::max(boot_s, site.servers[node].boot_s.value_or(0));
  }
  // One step sees the pod, one starts the server, and one uncordons it. A server that is asked for
  // while it shuts down must first finish that, and a hook that tells nothing costs one boot more.
  const Seconds detection_s = 3 * site.metrics.interval_s;
  const Seconds retry_s =
      power_switch.manner == PowerSwitch::Manner::ignores ? 1.25 * boot_s + detection_s : 0;
  const Seconds limit_s = detection_s + boot_s + power_switch.shutdown_s + retry_s;
  for (const FaultCluster::Pod& pod : cluster_->pods) {
    if (pod.node || pod.is_ending() || !must_get_a_place(pod)) {
      continue;
    }
    for (std::size_t node = 0; node < nodes_.size(); ++node) {
      if (cluster_->nodes[node].machine.power() == Power::off && !is_troubled(node) &&
          cluster_->would_fit(pod.workload, node)) {
        insist((waited_s_[pod.id] += FaultCluster::tick_s) <= limit_s,
               "a pod of {} has waited over {}s while {} was off",
               cluster_->workloads[pod.workload].spec.name, limit_s, site.servers[node].name);
        break;
      }
    }
  }
}

// Kubernetes replaces a dead node's pods after five minutes, unless too many nodes seem dead.
void Invariants::check_lost_pods() {
  constexpr Seconds limit_s = 10 * minute_s;
  int dead = 0;
  int alive = 0;
  for (const FaultCluster::Node& node : cluster_->nodes) {
    if (!node.mark.is_switched()) {
      ++(node.machine.is_ready() ? alive : dead);
    }
  }
  if (dead == 0 || dead > 2 || alive == 0) {
    return;
  }
  for (const FaultCluster::Pod& pod : cluster_->pods) {
    if (pod.node && !pod.is_ending() && !cluster_->nodes[*pod.node].machine.is_ready()) {
      const Seconds died_at = cluster_->nodes[*pod.node].machine.ready_changed();
      insist((lost_s_[{pod.id, died_at}] += FaultCluster::tick_s) <= limit_s,
             "a pod of {} on a dead node is never replaced",
             cluster_->workloads[pod.workload].spec.name);
    }
  }
}

void Invariants::check_forgotten_nodes() {
  constexpr Seconds limit_s = documented_drain_timeout_s + documented_shutdown_timeout_s + minute_s;
  for (std::size_t index = 0; index < nodes_.size(); ++index) {
    const FaultCluster::Node& node = cluster_->nodes[index];
    const bool is_idle = node.machine.runs_pods() && node.is_cordoned &&
                         node.mark.stage != PowerMark::Stage::drained;
    const bool is_taken_for_on = node.machine.power() == Power::off && !node.mark.is_switched();
    Seconds& forgotten_s = nodes_[index].forgotten_s;
    const bool is_forgotten = !node.is_cordoned_by_others && (is_idle || is_taken_for_on);
    forgotten_s = is_forgotten ? forgotten_s + FaultCluster::tick_s : 0;
    insist(forgotten_s <= limit_s, "{} is forgotten: it is {}",
           cluster_->scenario->site.servers[index].name,
           is_idle ? "on and cordoned" : "off, and its mark does not say so");

    // The controller waits one boot time while the old Ready may be stale, and three for the new
    // one. Each hook may also take its whole time-out.
    const Server& server = cluster_->scenario->site.servers[index];
    Seconds& booting_s = nodes_[index].booting_s;
    booting_s = node.mark.stage == PowerMark::Stage::booting ? booting_s + FaultCluster::tick_s : 0;
    insist(booting_s <= 4 * server.boot_s.value_or(0) + 10 * minute_s,
           "{} is taken to be booting for ever", server.name);
  }
}

bool Invariants::is_unproven(std::size_t node) const {
  return !cluster_->scenario->has_tested_servers && !nodes_[node].has_woken;
}

// A hook that tells nothing may cost a boot's time, and a start that is put off the shutdown's.
void Invariants::check_unproven_nodes() {
  constexpr Seconds limit_s = 2 * documented_shutdown_timeout_s + documented_pause_s;
  for (std::size_t node = 0; node < nodes_.size(); ++node) {
    const PowerMark& mark = cluster_->nodes[node].mark;
    const bool is_pausing = mark.stage == PowerMark::Stage::lost && cluster_->now < mark.retry_at;
    const bool is_left_off = cluster_->nodes[node].machine.power() == Power::off &&
                             is_unproven(node) && !is_troubled(node) && !is_pausing;
    Seconds& left_s = nodes_[node].left_off_unproven_s;
    left_s = is_left_off ? left_s + FaultCluster::tick_s : 0;
    insist(left_s <= limit_s, "{} is left off, and has never been seen to wake",
           cluster_->scenario->site.servers[node].name);
  }
}

void Invariants::check_tick(bool is_controlled) {
  const ActiveFaults& faults = cluster_->faults;
  for (std::size_t index = 0; index < nodes_.size(); ++index) {
    const FaultCluster::Node& node = cluster_->nodes[index];
    nodes_[index].is_started &= node.mark.stage != PowerMark::Stage::draining;
    nodes_[index].has_been_off |= node.machine.power() == Power::off;
    nodes_[index].has_woken |= nodes_[index].has_been_off && node.machine.runs_pods();
    const bool is_faulty = std::ranges::any_of(
        std::array{Kind::server_dies, Kind::boot_hangs, Kind::hook_fails, Kind::hook_lies,
                   Kind::hook_times_out, Kind::taint, Kind::cordon},
        [&](Kind kind) { return faults.has(kind, index); });
    const bool is_amid_an_order =
        node.mark.stage == PowerMark::Stage::booting ||
        node.mark.stage == PowerMark::Stage::still_on ||
        (node.mark.is_down() && node.machine.power() != Power::off) ||
        node.machine.last_call(cluster_->now).result == HookObservation::Result::running;
    if (is_faulty || (is_troubled(index) && is_amid_an_order)) {
      nodes_[index].troubled_until = never;
    } else if (is_troubled(index)) {
      nodes_[index].troubled_until =
          node.mark.is_down() ? std::min(node.mark.retry_at, node.mark.since + documented_pause_s)
                              : -never;
    }
  }
  unseen_at_ = is_controlled ? unseen_at_ : cluster_->now;
  if (is_controlled && !faults.has(Kind::writes_fail) && !faults.has(Kind::writes_land_unseen)) {
    check_waiting_pods();
    check_lost_pods();
    check_forgotten_nodes();
    check_unproven_nodes();
  }
}

// A request rate of zero is credible if the pods are almost idle, and harmless if an HPA scales
// them on CPU alone.
bool Invariants::has_doubtful_data(std::size_t tenant, bool sets_count) const {
  const ActiveFaults& faults = cluster_->faults;
  const int ready = cluster_->pods_of(tenant, is_ready_pod);
  const bool is_busy = sets_count && ready * cluster_->cores_a_pod(tenant) > 0.15 + 0.02 * ready;
  return cluster_->workloads[tenant].exists &&
         (faults.has(Kind::no_metrics) || faults.has(Kind::partial_metrics, tenant) ||
          (is_busy &&
           (faults.has(Kind::no_series, tenant) || faults.has(Kind::false_zero, tenant))));
}

// Two starts in different steps need two causes.
void Invariants::check_starts(const Decision& decision) {
  const auto is_new_start = [&](const NodeOrder& order) {
    const PowerMark& mark = cluster_->nodes[order.node].mark;
    const bool is_for_proof = mark.wake.result == WakeTest::Result::under_way ||
                              cluster_->now - mark.stopped_at >= documented_longest_time_off_s;
    return order.hook == Hook::start && mark.is_down() && mark.retry_at == -never && !is_for_proof;
  };
  if (std::ranges::none_of(decision.nodes, is_new_start)) {
    // A drain, or a start that has failed, makes a new need.
    const auto loses_a_server = [](const NodeOrder& order) {
      return order.mark.is_down() || order.mark.stage == PowerMark::Stage::draining;
    };
    changes_at_last_start_ =
        std::ranges::any_of(decision.nodes, loses_a_server) ? -1 : changes_at_last_start_;
    return;
  }
  bool has_another_cause = decision.power.is_exchange;
  for (std::size_t node = 0; node < nodes_.size(); ++node) {
    has_another_cause |= is_troubled(node);
  }
  for (std::size_t tenant = 0; tenant < decision.tenants.size(); ++tenant) {
    has_another_cause |= !decision.tenants[tenant].has_data && cluster_->workloads[tenant].exists;
  }
  for (const NodeOrder& order : decision.nodes) {
    has_another_cause |= order.mark.is_down();
  }
  insist(std::exchange(changes_at_last_start_, cluster_->changes) != cluster_->changes ||
             has_another_cause,
         "a second server is started for the same need");
}

void Invariants::check_decision(const Decision& decision) {
  for (std::size_t index = 0; index < decision.tenants.size(); ++index) {
    const ScaleOrder& order = decision.tenants[index];
    const Tenant& tenant = cluster_->scenario->site.tenants[index];
    const int before = std::exchange(last_least_[index], order.least);
    unseen_at_ = order.has_data ? unseen_at_ : cluster_->now;
    if (order.kind != ScaleOrder::Kind::hpa) {
      continue;
    }
    insist(order.least <= tenant.max_replicas && order.most == tenant.max_replicas,
           "the HPA of {} is held to {}..{}", tenant.name, order.least, order.most);
    if (!has_doubtful_data(index, order.sets_count)) {
      continue;
    }
    insist(order.least >= std::min(before, cluster_->workloads[index].replicas),
           "{} shrinks from {} to {} on doubtful data", tenant.name, before, order.least);
    const auto drains = [](const NodeOrder& node) { return node.hook == Hook::stop; };
    const auto evicts = [](const MoveOrder& move) { return !move.evictions.empty(); };
    insist(std::ranges::none_of(decision.nodes, drains) &&
               std::ranges::none_of(decision.moves, evicts),
           "a drain goes on while the data of {} is doubtful", tenant.name);
  }
  for (const MoveOrder& move : decision.moves) {
    insist(!cluster_->workloads[move.workload].hpa ||
               move.count <= cluster_->scenario->site.tenants[move.workload].max_replicas,
           "{} is raised past its maximum", cluster_->workloads[move.workload].spec.name);
  }
  check_starts(decision);
}

void Invariants::check_hook(std::size_t node, Hook call) {
  const std::string& name = cluster_->scenario->site.servers[node].name;
  const Power power = cluster_->nodes[node].machine.power();
  NodeRecord& record = nodes_[node];
  const bool could_know = std::exchange(record.is_order_known, true) && !is_troubled(node);
  if (call == Hook::stop) {
    record.stopped_at = cluster_->now;
    insist(std::ranges::count(cluster_->pods, std::optional(node), &FaultCluster::Pod::node) == 0,
           "{} is stopped with a pod on it", name);
    insist(power == Power::on || !could_know, "{} is stopped twice", name);
    insist(cluster_->nodes[node].mark.wake.result != WakeTest::Result::failed,
           "{} is stopped after it failed its wake test", name);
    for (std::size_t other = 0; other < nodes_.size() && is_unproven(node); ++other) {
      insist(other == node || !is_unproven(other) || !cluster_->nodes[other].mark.is_switched(),
             "{} is tested while another that is unproven is away", name);
    }
    return;
  }
  // Only a hook that tells the power state shows what a start did to a server that had just
  // stopped.
  const bool is_blind =
      cluster_->scenario->power_switch.manner != PowerSwitch::Manner::tells_state &&
      cluster_->now - record.stopped_at < documented_shutdown_timeout_s;
  insist(!record.is_started || !could_know || is_blind, "{} is started twice", name);
  record.is_started |= power == Power::off && !is_troubled(node);
}

void Invariants::check_eviction(const FaultCluster::Pod& pod, std::optional<int> needed) const {
  const FaultCluster::Workload& workload = cluster_->workloads[pod.workload];
  const std::string& name = workload.spec.name;
  const OtherWorkload::Kind kind = workload.spec.kind;
  insist(kind != OtherWorkload::Kind::job && kind != OtherWorkload::Kind::local_data,
         "{} is destroyed", name);
  insist(!pod.is_ending(), "a pod of {} is evicted twice", name);
  insist(!pod.is_ready || cluster_->pods_of(pod.workload, is_ready_pod) > 1,
         "the only ready pod of {} is evicted", name);
  if (has_spare_pods_[pod.workload] || kind == OtherWorkload::Kind::controller) {
    return;
  }
  bool has_a_place = needed && cluster_->pods_of(pod.workload, is_placed_pod) > *needed;
  for (std::size_t node = 0; node < nodes_.size() && !needed; ++node) {
    has_a_place |= cluster_->takes_pods(node) && cluster_->would_fit(pod.workload, node);
  }
  insist(has_a_place, "a pod of {} is evicted without a place", name);
}

}  // namespace edgewise
