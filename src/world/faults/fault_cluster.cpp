#include "world/faults/fault_cluster.h"

#include <array>
#include <cmath>

#include <utility>

namespace edgewise {
namespace {

bool is_any_pod(const FaultCluster::Pod& /*pod*/) {
  return true;
}

}  // namespace

FaultCluster::FaultCluster(const FaultScenario& given)
    : scenario(&given), demand_(&given.demand.front()) {
  for (std::size_t server = 0; server < given.site.servers.size(); ++server) {
    nodes.push_back({Machine(given, server)});
    nodes.back().mark.wake.result =
        given.has_tested_servers ? WakeTest::Result::passed : WakeTest::Result::untested;
  }
  for (const Tenant& tenant : given.site.tenants) {
    workloads.push_back({.spec = {.name = deployment_of(tenant),
                                  .cpu = tenant.pod.cpu_request,
                                  .replicas = tenant.min_replicas},
                         .startup_s = tenant.service.startup_max_s});
    if (!tenant.has_fixed_count()) {
      workloads.back().hpa = {tenant.min_replicas, tenant.max_replicas};
    }
  }
  for (const OtherWorkload& other : given.other_workloads) {
    workloads.push_back({.spec = other});
  }
  follow_faults();
  reconcile();
}

int FaultCluster::pods_of(std::size_t workload, bool (*test)(const Pod&)) const {
  return static_cast<int>(std::ranges::count_if(pods, [&](const Pod& pod) {
    return pod.workload == workload && !pod.is_ending() && test(pod);
  }));
}

bool FaultCluster::is_rolling_out(std::size_t workload) const {
  return std::ranges::any_of(pods, [&](const Pod& pod) {
    return pod.workload == workload && !pod.is_ending() &&
           pod.generation != workloads[workload].generation;
  });
}

double FaultCluster::rate_of(std::size_t tenant) const {
  return workloads[tenant].exists ? demand_->rates[tenant] : 0;
}

double FaultCluster::cores_a_pod(std::size_t tenant) const {
  const Tenant& settings = scenario->site.tenants[tenant];
  return std::min(rate_of(tenant) * settings.service.cpu_per_request_s /
                      std::max(1, pods_of(tenant, is_ready_pod)),
                  to_cores(settings.most_cpu_for_requests()));
}

Watts FaultCluster::idle_watts() const {
  Watts watts = 0;
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    const PowerDraw& power = scenario->site.servers[node].power;
    watts += nodes[node].machine.power() == Machine::Power::off ? power.standby : power.idle;
  }
  return watts;
}

bool FaultCluster::takes_pods(std::size_t node) const {
  return nodes[node].machine.is_ready() && !nodes[node].is_cordoned;
}

bool FaultCluster::would_fit(std::size_t workload, std::size_t node) const {
  const OtherWorkload& spec = workloads[workload].spec;
  const bool has_a_twin = spec.kind == OtherWorkload::Kind::controller &&
                          std::ranges::any_of(pods, [&](const Pod& pod) {
                            return pod.workload == workload && pod.node == node;
                          });
  return !nodes[node].is_tainted && spec.only_on.value_or(node) == node && !has_a_twin &&
         nodes[node].reserved + spec.cpu <= scenario->site.servers[node].capacity.cpu;
}

void FaultCluster::end_pod(Pod& pod) const {
  constexpr Seconds grace_s = 10;
  pod.gone_at = std::min(pod.gone_at, pod.node ? now + grace_s : now);
  pod.is_ready = false;
}

void FaultCluster::follow_faults() {
  begun = faults.update(scenario->faults, now);
  changes += faults.has_changed() ? 1 : 0;
  for (const Fault& fault : begun) {
    if (fault.kind == Fault::Kind::deploy) {
      ++workloads[fault.target].generation;
    }
  }
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    Node& node = nodes[index];
    const bool was_ready = node.machine.is_ready();
    node.machine.advance(faults, now);
    changes += was_ready && !node.machine.is_ready() && !node.is_cordoned ? 1 : 0;
    node.is_tainted = faults.has(Fault::Kind::taint, index) && node.machine.runs_pods();
    // Nobody cordons a node that is cordoned already, or uncordons one that they did not cordon.
    const bool is_to_be_cordoned = faults.has(Fault::Kind::cordon, index);
    if (is_to_be_cordoned ? !node.is_cordoned : node.is_cordoned_by_others) {
      node.is_cordoned = node.is_cordoned_by_others = is_to_be_cordoned;
      ++changes;
    }
  }
  for (std::size_t index = 0; index < workloads.size(); ++index) {
    Workload& workload = workloads[index];
    const bool exists = workload.spec.from <= now && now < workload.spec.until &&
                        !faults.has(Fault::Kind::deletion, index);
    if (std::exchange(workload.exists, exists) != exists) {
      workload.replicas = exists ? workload.spec.replicas : 0;
    }
  }
}

// The node lifecycle controller stops evicting when the whole zone, or most of a small one, is not
// Ready.
bool FaultCluster::evicts_from_lost_nodes() const {
  int counted = 0;
  int not_ready = 0;
  for (const Node& node : nodes) {
    counted += node.has_label ? 0 : 1;
    not_ready += node.has_label || node.machine.is_ready() ? 0 : 1;
  }
  return not_ready < counted && (not_ready <= 2 || not_ready < 0.55 * counted);
}

void FaultCluster::follow_pods() {
  constexpr Seconds toleration_s = 5 * minute_s;
  for (Pod& pod : pods) {
    if (!pod.node || pod.is_ending()) {
      continue;
    }
    const Node& node = nodes[*pod.node];
    const Machine& machine = node.machine;
    if (!machine.is_ready()) {
      pod.is_ready = false;
      pod.ready_at = now + workloads[pod.workload].startup_s;
    } else if (!pod.is_ready && machine.runs_pods() && now >= pod.ready_at) {
      pod.is_ready = true;
      ++changes;
    }
    if (node.is_tainted || (!machine.is_ready() && now - machine.ready_changed() >= toleration_s &&
                            evicts_from_lost_nodes())) {
      end_pod(pod);
    }
  }
  // Only its kubelet can say that a pod has gone.
  std::erase_if(pods, [&](const Pod& pod) {
    const bool is_gone = now >= pod.gone_at && (!pod.node || nodes[*pod.node].machine.runs_pods());
    if (is_gone && pod.node) {
      nodes[*pod.node].reserved -= workloads[pod.workload].spec.cpu;
    }
    return is_gone;
  });
}

void FaultCluster::sync_hpa(std::size_t tenant) {
  Workload& workload = workloads[tenant];
  const int ready = pods_of(tenant, is_ready_pod);
  const HpaPod::Sample sample{.cpu = std::llround(std::ceil(1000 * cores_a_pod(tenant)))};
  const std::array seen{HpaPod{.phase = HpaPod::Phase::running,
                               .ready = HpaPod::Ready::yes,
                               .start = -never,
                               .sample = sample,
                               .count = ready},
                        HpaPod{.count = std::max(0, workload.replicas - ready)}};
  const HpaReading reading{.now = now,
                           .replicas = workload.replicas,
                           .status_replicas = workload.replicas,
                           .cpu_request = workload.spec.cpu,
                           .pods = seen};
  const int desired = workload.autoscaler.reconcile(*workload.hpa, reading).desired;
  workload.replicas =
      faults.has(Fault::Kind::hpa_stuck, tenant)
          ? std::max(desired, std::min(workload.replicas, workload.hpa->max_replicas))
          : desired;
}

// A rollout has one extra pod, and takes an old one away once it can spare it.
void FaultCluster::reconcile(std::size_t index) {
  const Workload& workload = workloads[index];
  const bool is_rolling = is_rolling_out(index);
  const auto end_one = [&](bool is_old_first) {
    const auto rank = [&](const Pod& pod) {
      const bool is_own = pod.workload == index && !pod.is_ending();
      return std::tuple(!is_own, is_old_first && pod.generation == workload.generation,
                        pod.node.has_value(), pod.is_ready, -pod.created);
    };
    end_pod(*std::ranges::min_element(pods, {}, rank));
  };
  const bool has_unready_old_pod = std::ranges::any_of(pods, [&](const Pod& pod) {
    return pod.workload == index && !pod.is_ending() && !pod.is_ready &&
           pod.generation != workload.generation;
  });
  if (has_unready_old_pod || (is_rolling && pods_of(index, is_ready_pod) > workload.replicas)) {
    end_one(true);
  }
  const int wanted = workload.replicas + (workload.exists && is_rolling_out(index) ? 1 : 0);
  int count = pods_of(index, is_any_pod);
  for (; count > wanted; --count) {
    end_one(false);
  }
  for (; count < wanted; ++count) {
    pods.push_back(
        {.id = ++pods_made_, .workload = index, .generation = workload.generation, .created = now});
    ++changes;
  }
}

void FaultCluster::schedule(Pod& pod) {
  const Workload& workload = workloads[pod.workload];
  double least_share = never;
  for (std::size_t node = 0;
       node < nodes.size() && workload.spec.kind != OtherWorkload::Kind::gated; ++node) {
    const double share = static_cast<double>(nodes[node].reserved) /
                         static_cast<double>(scenario->site.servers[node].capacity.cpu);
    if (share < least_share && takes_pods(node) && would_fit(pod.workload, node)) {
      least_share = share;
      pod.node = node;
    }
  }
  if (pod.node) {
    nodes[*pod.node].reserved += workload.spec.cpu;
    pod.ready_at = now + workload.startup_s;
  }
}

void FaultCluster::reconcile() {
  for (std::size_t workload = 0; workload < workloads.size(); ++workload) {
    if (workloads[workload].exists || pods_of(workload, is_any_pod) > 0) {
      reconcile(workload);
    }
  }
  for (Pod& pod : pods) {
    if (!pod.node && !pod.is_ending()) {
      schedule(pod);
    }
  }
}

void FaultCluster::tick() {
  now += tick_s;
  const FaultScenario::Demand* demand = &scenario->demand_at(now);
  changes += std::exchange(demand_, demand) != demand ? 1 : 0;
  follow_faults();
  follow_pods();
  for (std::size_t tenant = 0; tenant < scenario->site.tenants.size(); ++tenant) {
    if (workloads[tenant].hpa && std::fmod(now, hpa_sync_period_s) == tick_s) {
      sync_hpa(tenant);
    }
  }
  reconcile();
}

}  // namespace edgewise
