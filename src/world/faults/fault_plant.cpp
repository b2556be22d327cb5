#include "world/faults/fault_plant.h"

#include <fmt/format.h>

namespace edgewise {

FaultPlant::FaultPlant(const FaultScenario& scenario, std::vector<bool> has_spare_pods)
    : cluster_(scenario),
      invariants_(cluster_, std::move(has_spare_pods)),
      random_(scenario.seed, 0, Purpose::sample),
      written_(cluster_.workloads.size()),
      has_copies_(std::ranges::count(scenario.other_workloads, OtherWorkload::Kind::controller,
                                     &OtherWorkload::kind) > 0),
      samples_(scenario.site.tenants.size()),
      tenants_(scenario.site.tenants.size()),
      servers_(scenario.site.servers.size()) {
  for (const Server& server : scenario.site.servers) {
    nodes_.push_back({.name = server.name});
  }
}

void FaultPlant::log(std::string_view what) {
  trace_.push_back(fmt::format("{:>7}s  {}", cluster_.now, what));
}

bool FaultPlant::can_be_controlled() const {
  const bool is_dead = cluster_.faults.has(Fault::Kind::kill) && !is_about_to_die_;
  return !is_dead && !cluster_.faults.has(Fault::Kind::api_down) && (acting_copy_ || !has_copies_);
}

void FaultPlant::lose_controller() {
  has_lost_controller_ = true;
  for (FaultCluster::Node& node : cluster_.nodes) {
    node.machine.forget_call();
  }
  invariants_.note_restart();
}

void FaultPlant::forget_failed_wake_tests() {
  for (FaultCluster::Node& node : cluster_.nodes) {
    if (node.mark.wake.result == WakeTest::Result::failed && !node.mark.is_switched()) {
      node.mark.wake = {};
    }
  }
}

void FaultPlant::find_acting_copy() {
  std::optional<std::uint64_t> next;
  for (const FaultCluster::Pod& pod : cluster_.pods) {
    if (cluster_.workloads[pod.workload].spec.kind == OtherWorkload::Kind::controller &&
        pod.is_ready && cluster_.nodes[*pod.node].machine.runs_pods() &&
        (!next || pod.id == acting_copy_)) {
      next = pod.id;
    }
  }
  if (std::exchange(acting_copy_, next) != next) {
    log(next ? "another copy acts" : "no copy runs");
    lose_controller();
  }
}

void FaultPlant::run_until(Seconds time) {
  while (cluster_.now < time) {
    cluster_.tick();
    for (const Fault& fault : cluster_.begun) {
      log(fmt::format("FAULT {} of {}, until {}s", name_of(fault.kind), fault.target, fault.until));
      is_about_to_die_ |= fault.kind == Fault::Kind::kill;
    }
    for (std::size_t tenant = 0; tenant < tenants_.size(); ++tenant) {
      std::optional<HpaSpec>& hpa = cluster_.workloads[tenant].hpa;
      const int original = cluster_.scenario->site.tenants[tenant].min_replicas;
      if (cluster_.faults.has(Fault::Kind::reset, tenant) && hpa && hpa->min_replicas > original) {
        hpa->min_replicas = original;
        written_[tenant] = {.was_reset = true};
      }
    }
    if (has_copies_) {
      find_acting_copy();
    }
    invariants_.check_tick(can_be_controlled());
  }
}

FaultPlant::Write FaultPlant::attempt_write() {
  if (writes_left_ && (*writes_left_)-- <= 0) {
    return Write::failed;
  }
  const bool is_unlucky = random_.uniform() < 0.5;
  if (is_unlucky && cluster_.faults.has(Fault::Kind::writes_fail)) {
    return Write::failed;
  }
  return is_unlucky && cluster_.faults.has(Fault::Kind::writes_land_unseen) ? Write::landed_unseen
                                                                            : Write::done;
}

void FaultPlant::carry_out(const NodeOrder& order) {
  const Write write = attempt_write();
  if (write == Write::failed) {
    invariants_.note_lost_order();
    return;
  }
  FaultCluster::Node& node = cluster_.nodes[order.node];
  if (order.mark.keeps_cordoned() || node.mark.keeps_cordoned()) {
    node.is_cordoned = order.mark.keeps_cordoned();
  }
  node.has_label = order.mark.is_switched();
  node.mark = order.mark;
  if (order.notice) {
    log(fmt::format("{} {}: {}", nodes_[order.node].name, order.notice->code,
                    order.notice->message));
  }
  // The copy may also die between the write and the hook.
  if (write == Write::landed_unseen || writes_left_ == 0) {
    log("its hook is not called");
    invariants_.note_lost_call(order.node);
  } else if (order.hook != Hook::none) {
    invariants_.check_hook(order.node, order.hook);
    node.machine.call_hook(order.hook, cluster_.faults, cluster_.now);
  }
}

// Gives the count that is left. The layout's pods are in the cluster's order.
int FaultPlant::evict(const MoveOrder& move) {
  int count = move.count;
  for (const std::size_t index : move.evictions) {
    const Write write = attempt_write();
    if (write == Write::failed) {
      continue;
    }
    FaultCluster::Pod& pod = cluster_.pods[index];
    log(fmt::format("evicts {} from {}", layout_.pods[index].name, nodes_[*pod.node].name));
    const auto leaving = std::ranges::count_if(layout_.pods, [&](const PodObservation& seen) {
      return seen.workload == pod.workload && seen.node == pod.node && !seen.is_ending;
    });
    invariants_.check_eviction(
        pod, move.holds ? std::optional(move.count - static_cast<int>(leaving)) : std::nullopt);
    cluster_.end_pod(pod);
    count -= write == Write::done ? 1 : 0;
  }
  return count;
}

void FaultPlant::scale(std::size_t index, const ScaleOrder* order, const MoveOrder* move,
                       int count) {
  FaultCluster::Workload& workload = cluster_.workloads[index];
  const bool is_ordered = order != nullptr && order->kind != ScaleOrder::Kind::as_it_was;
  const int own = is_ordered ? order->least : workload.spec.replicas;
  const int least = std::max(own, move != nullptr && move->holds ? count : 0);
  if (least != written_[index].least) {
    log(fmt::format("{} gets at least {}", workload.spec.name, least));
  }
  if (attempt_write() == Write::failed) {
    return;
  }
  written_[index].least = least;
  if (!workload.hpa) {
    workload.replicas = least;
    return;
  }
  if (is_ordered) {
    const HpaSpec& spec = order->hpa ? *order->hpa : *workload.hpa;
    workload.hpa = {least, std::max(least, order->most), spec.metrics, spec.behavior};
  }
  if (move != nullptr && move->trims && attempt_write() != Write::failed) {
    workload.replicas = std::min(workload.replicas, count);
  }
}

void FaultPlant::apply(const Decision& decision) {
  constexpr int most_writes_before_dying = 4;
  invariants_.check_decision(decision);
  if (is_about_to_die_) {
    writes_left_ = static_cast<int>(random_() % most_writes_before_dying);
  }
  for (const NodeOrder& order : decision.nodes) {
    carry_out(order);
  }
  std::vector<int> counts(cluster_.workloads.size());
  for (const MoveOrder& move : decision.moves) {
    counts[move.workload] = evict(move);
  }
  for (std::size_t index = 0; index < cluster_.workloads.size(); ++index) {
    written_[index].was_reset = false;
    const ScaleOrder* order = index < tenants_.size() ? &decision.tenants[index] : nullptr;
    const auto move = std::ranges::find(decision.moves, index, &MoveOrder::workload);
    if (cluster_.workloads[index].exists &&
        (order == nullptr || order->kind != ScaleOrder::Kind::hands_off)) {
      scale(index, order, move == decision.moves.end() ? nullptr : &*move, counts[index]);
    }
  }
  cluster_.reconcile();
  if (std::exchange(is_about_to_die_, false)) {
    writes_left_.reset();
    lose_controller();
  }
}

}  // namespace edgewise
