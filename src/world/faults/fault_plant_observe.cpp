// What the controller is shown of the simulated cluster.

#include "world/faults/fault_plant.h"

namespace edgewise {

void FaultPlant::add_sample(std::size_t tenant) {
  const ActiveFaults& faults = cluster_.faults;
  TenantObservation& seen = tenants_[tenant];
  if (faults.has(Fault::Kind::no_metrics) || faults.has(Fault::Kind::partial_metrics, tenant)) {
    seen.why_no_sample = "Prometheus fails, or answers in part";
    return;
  }
  const MetricsTiming& timing = cluster_.scenario->site.metrics;
  const bool has_series = !faults.has(Fault::Kind::no_series, tenant) && !seen.deployment.is_absent;
  const bool is_true = has_series && !faults.has(Fault::Kind::false_zero, tenant);
  TenantSample& sample = samples_[tenant];
  sample.end = cluster_.now;
  sample.length_s = timing.interval_s;
  sample.requests =
      has_series ? TenantSample::Requests::counted : TenantSample::Requests::no_series;
  sample.arrivals = is_true ? cluster_.rate_of(tenant) * timing.interval_s : 0;
  sample.pod_cores.assign(seen.ready, cluster_.cores_a_pod(tenant));
  seen.sample = &sample;
}

void FaultPlant::observe_tenant(std::size_t tenant) {
  const FaultCluster::Workload& workload = cluster_.workloads[tenant];
  TenantObservation& seen = tenants_[tenant];
  seen = {.replicas = workload.replicas,
          .deployment = {.is_absent = !workload.exists,
                         .is_rolling_out = cluster_.is_rolling_out(tenant),
                         .was_reset = written_[tenant].was_reset}};
  if (workload.hpa && workload.exists) {
    seen.replicas =
        std::clamp(seen.replicas, workload.hpa->min_replicas, workload.hpa->max_replicas);
    seen.deployment.hpa_max = cluster_.scenario->site.tenants[tenant].max_replicas;
  }
  if (cluster_.faults.has(Fault::Kind::pause, tenant)) {
    seen.deployment.why_hands_off = "paused";
  }
  for (const FaultCluster::Pod& pod : cluster_.pods) {
    if (pod.workload == tenant && !pod.is_ending()) {
      int& unready = pod.node ? seen.starting : seen.pending;
      ++(pod.is_ready ? seen.ready : unready);
    }
  }
  add_sample(tenant);
}

void FaultPlant::observe_node(std::size_t index) {
  const FaultCluster::Node& node = cluster_.nodes[index];
  NodeObservation& seen = nodes_[index];
  seen = {.name = std::move(seen.name),
          .is_ready = node.machine.is_ready(),
          .ready_changed = node.machine.ready_changed(),
          .is_cordoned = node.is_cordoned,
          .counts_as_disrupted = !node.has_label,
          .taint = node.is_tainted ? "disk-pressure" : "",
          .mark = node.mark,
          .hook = node.machine.last_call(cluster_.now)};
  servers_[index].reserved = {};
  servers_[index].pods.assign(tenants_.size(), 0);
}

Observation FaultPlant::observe_at(Seconds time) {
  run_until(time);
  for (std::size_t tenant = 0; tenant < tenants_.size(); ++tenant) {
    observe_tenant(tenant);
  }
  for (std::size_t node = 0; node < nodes_.size(); ++node) {
    observe_node(node);
  }
  int other_pending = 0;
  for (const FaultCluster::Pod& pod : cluster_.pods) {
    const OtherWorkload& spec = cluster_.workloads[pod.workload].spec;
    const bool is_tenants = pod.workload < tenants_.size();
    if (pod.is_ending()) {
      continue;
    }
    if (!pod.node) {
      other_pending += is_tenants || spec.kind == OtherWorkload::Kind::gated ? 0 : 1;
      continue;
    }
    servers_[*pod.node].reserved += {.cpu = spec.cpu, .pods = 1};
    if (is_tenants) {
      ++servers_[*pod.node].pods[pod.workload];
    } else if (spec.kind == OtherWorkload::Kind::local_data) {
      nodes_[*pod.node].why_it_stays_on = "a pod has a local volume";
    }
  }
  return {tenants_, servers_, nodes_, other_pending, this};
}

Fit FaultPlant::present_fit() const {
  std::vector<Resources> capacities;
  std::vector<const std::string*> hosts;
  for (const Server& server : cluster_.scenario->site.servers) {
    capacities.push_back(server.capacity);
    hosts.push_back(&server.name);
  }
  std::vector<PodKind> kinds;
  for (const FaultCluster::Workload& workload : cluster_.workloads) {
    PodKind kind{.requests = {.cpu = workload.spec.cpu, .pods = 1}};
    for (std::size_t node = 0; node < nodes_.size(); ++node) {
      const bool is_open =
          workload.spec.only_on.value_or(node) == node && !cluster_.nodes[node].is_tainted;
      kind.is_open.push_back(is_open ? 1 : 0);
    }
    if (workload.spec.kind == OtherWorkload::Kind::controller) {
      kind.anti_affinity = {{0, {kinds.size()}}};
    }
    kinds.push_back(std::move(kind));
  }
  return {std::move(capacities), {topology_of(hostname_key, hosts)}, std::move(kinds)};
}

const PodLayout& FaultPlant::pod_layout() {
  layout_ = {.fit = &fit_.emplace(present_fit())};
  layout_.nodes.assign(nodes_.size(), {.pods = std::vector<int>(cluster_.workloads.size())});
  for (const FaultCluster::Workload& workload : cluster_.workloads) {
    const std::size_t index = layout_.workloads.size();
    const OtherWorkload::Kind kind = workload.spec.kind;
    WorkloadObservation seen{
        .name = workload.spec.name,
        .drain = kind == OtherWorkload::Kind::controller ? Drain::evict : Drain::surge,
        .replicas = workload.replicas,
        .runs_to_completion = kind == OtherWorkload::Kind::job,
        .rolls_with_extra_pod = kind == OtherWorkload::Kind::service,
        .is_rolling_out = cluster_.is_rolling_out(index),
        .is_controller = kind == OtherWorkload::Kind::controller,
        .was_reset = written_[index].was_reset};
    if (index < tenants_.size()) {
      seen.tenant = index;
      seen.drain = cluster_.scenario->site.tenants[index].drain;
      seen.replicas = tenants_[index].replicas;
      seen.has_hpa = workload.hpa.has_value();
      seen.least = workload.hpa ? workload.hpa->min_replicas : 0;
      seen.most = tenants_[index].deployment.hpa_max.value_or(most_replicas);
    }
    layout_.workloads.push_back(seen);
  }
  for (const FaultCluster::Pod& pod : cluster_.pods) {
    const OtherWorkload& spec = cluster_.workloads[pod.workload].spec;
    layout_.pods.push_back({.id = pod.id,
                            .name = spec.name,
                            .workload = pod.workload,
                            .kind = pod.workload,
                            .node = pod.node,
                            .created = pod.created,
                            .is_ready = pod.is_ready,
                            .is_ending = pod.is_ending(),
                            .is_gated = spec.kind == OtherWorkload::Kind::gated});
    if (pod.node) {
      fit_->place(pod.workload, layout_.nodes[*pod.node]);
    }
  }
  return layout_;
}

}  // namespace edgewise
