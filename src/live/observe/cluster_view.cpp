#include "live/observe/cluster_view.h"

#include <algorithm>

#include "cluster/kubernetes/conventions.h"
#include "cluster/kubernetes/keep_on.h"
#include "io/subprocess.h"
#include "live/act/power_annotation.h"

#include "model/scheduling/site_fit.h"

namespace edgewise {
namespace {

const char* own_pods_node() {
  return std::getenv("NODE_NAME");
}

// A copy in a pod is evicted before its node stops. One that is run by hand would die with it.
std::string why_it_stays_on(const Snapshot::Node& node, const NodeObservation& seen,
                            const KeepOnRules& rules) {
  if (const std::set<std::string> reasons = rules.reasons_for(node); !reasons.empty()) {
    return *reasons.begin();
  }
  const bool is_in_a_pod =
      own_pods_node() != nullptr && std::ranges::any_of(node.pods, &ClusterPod::is_controller);
  return seen.runs_this_copy && !is_in_a_pod ? "it runs edgewise itself" : "";
}

// A DaemonSet numbers its templates.
long template_generation(const ClusterPod& pod) {
  return std::strtol(text_of(pod.labels, {"pod-template-generation"}).c_str(), nullptr, 10);
}

}  // namespace

ClusterView::ClusterView(const StandalonePlan& plan, const TenantsByDeployment& tenants,
                         const Snapshot& snapshot, const PowerHooks& hooks, const ScaleActor& scale)
    : plan_(&plan), tenants_(&tenants), snapshot_(&snapshot), scale_(&scale) {
  const KeepOnRules rules(snapshot);
  std::set<std::string_view> servers;
  for (const Server& server : plan.site.servers) {
    servers.insert(server.name);
    const auto found = snapshot.nodes.find(server.name);
    const bool is_absent = found == snapshot.nodes.end();
    const Snapshot::Node node = is_absent ? Snapshot::Node{&absent_.emplace_back(ClusterNode{
                                                .name = server.name, .is_ready = false})}
                                          : found->second;
    add_node(node, hooks);
    add_server(server, node);
    NodeObservation& seen = nodes_.back();
    seen.is_known &= !is_absent;
    seen.taint = taint_against_tenants(server, *node.object);
    if (server.may_go_off() && plan.policy.power.method != all_on) {
      seen.why_it_stays_on = why_it_stays_on(node, seen, rules);
    }
  }
  for (const auto& [name, node] : snapshot.nodes) {
    if (!servers.contains(name)) {
      add_node(node, hooks);
    }
  }
  find_waiting_daemon_sets();
}

void ClusterView::add_node(const Snapshot::Node& node, const PowerHooks& hooks) {
  static const std::string own_node = own_pods_node() ? own_pods_node() : own_host_name();
  const ClusterNode& object = *node.object;
  const std::optional<PowerMark> mark = power_mark_of(object, plan_->history_start);
  objects_.push_back(&object);
  nodes_.push_back({.name = object.name,
                    .is_known = mark.has_value(),
                    .is_ready = object.is_ready && !object.is_settling,
                    .ready_changed = object.ready_changed - plan_->history_start,
                    .is_cordoned = object.is_cordoned,
                    .is_paused = object.is_paused,
                    .counts_as_disrupted = !object.labels.contains(undisrupted_label),
                    .runs_this_copy = object.name == own_node,
                    .mark = mark.value_or(PowerMark()),
                    .hook = hooks.last_call(object.name)});
}

// Pods that are no tenant's count only beyond what the plan set aside for them.
void ClusterView::add_server(const Server& server, const Snapshot::Node& node) {
  ServerObservation& seen = servers_.emplace_back();
  seen.pods.resize(tenants_->size());
  Resources others = Resources() - server.overhead - server.hosted;
  for (const ClusterPod* pod : node.pods) {
    const auto tenant = tenants_->find(pod->owner);
    if (tenant == tenants_->end()) {
      others += pod->requests;
    } else if (!pod->is_ending) {
      seen.reserved += pod->requests;
      ++seen.pods[tenant->second];
    }
  }
  seen.reserved += most_of_each(others, {});
}

std::string ClusterView::taint_against_tenants(const Server& server,
                                               const ClusterNode& node) const {
  for (const Json& taint : node.taints) {
    for (const auto& [name, tenant] : *tenants_) {
      const auto found = snapshot_->workloads.find(name);
      if (found == snapshot_->workloads.end() || found->second.pods.empty() ||
          !may_run_on(plan_->site.tenants[tenant], server)) {
        continue;
      }
      if (!tolerates(part_of(found->second.pods.front()->rules, "tolerations"), taint)) {
        return text_of(taint, {"key"});
      }
    }
  }
  return "";
}

// On a node that is off, the old pod cannot end and the new one cannot start.
void ClusterView::find_waiting_daemon_sets() {
  std::map<std::string_view, long> oldest_running;
  for (const ClusterPod* pod : snapshot_->objects.pods) {
    if (pod->owner_kind == "DaemonSet" && pod->is_ready) {
      long& oldest =
          oldest_running.try_emplace(pod->owner, template_generation(*pod)).first->second;
      oldest = std::min(oldest, template_generation(*pod));
    }
  }
  for (NodeObservation& node : nodes_) {
    if (!node.mark.is_down()) {
      continue;
    }
    for (const ClusterPod* pod : snapshot_->nodes.at(node.name).pods) {
      const auto oldest = oldest_running.find(pod->owner);
      if (oldest != oldest_running.end() &&
          (pod->is_ending || oldest->second < template_generation(*pod))) {
        node.waiting_daemon_set =
            pod->kubernetes_namespace + pod->owner.substr(pod->owner.rfind('/'));
      }
    }
  }
}

Observation ClusterView::observation(std::span<const TenantObservation> tenants) {
  const auto others = std::ranges::count_if(snapshot_->unscheduled, [&](const ClusterPod* pod) {
    return !pod->is_gated && !tenants_->contains(pod->owner);
  });
  return {tenants, servers_, nodes_, static_cast<int>(others), this};
}

// A pod with no controller is a workload of its own. So are the pods of a controller that has gone.
WorkloadObservation ClusterView::observe_workload(const std::string& name,
                                                  const ClusterPod& example) {
  WorkloadObservation seen{.name = name,
                           .drain = Drain::forbidden,
                           .runs_to_completion = example.runs_to_completion,
                           .is_controller = example.is_controller};
  const ClusterWorkload* workload = snapshot_->workload_of(example);
  if (workload == nullptr) {
    return seen;
  }
  seen.drain = workload->can_surge() ? Drain::surge : Drain::evict;
  if (const auto found = tenants_->find(name); found != tenants_->end()) {
    seen.tenant = found->second;
    // Whether its only pod may be interrupted is for that pod's own annotation to say.
    const Drain planned = plan_->site.tenants[found->second].drain;
    if (planned != Drain::surge) {
      seen.drain = planned == Drain::forbidden ? planned : Drain::evict;
    }
  }
  seen.replicas = workload->replicas();
  const Tenant* tenant = seen.tenant ? &plan_->site.tenants[*seen.tenant] : nullptr;
  if (const std::optional<int> most = operators_maximum(*workload, tenant)) {
    seen.has_hpa = true;
    seen.least = workload->scaler().fields["minReplicas"];
    seen.most = *most;
  } else if (workload->deployment != nullptr && !workload->scaler().by_run.is_empty()) {
    seen.least = seen.replicas;
  }
  seen.rolls_with_extra_pod =
      workload->deployment != nullptr && workload->deployment->rolls_with_extra_pod();
  seen.is_rolling_out = workload->is_rolling_out();
  seen.was_reset = scale_->was_reset(name);
  seen.why_hands_off = workload->why_hands_off();
  seen.refusal = scale_->refusal_of_eviction(name);
  return seen;
}

const PodLayout& ClusterView::pod_layout() {
  if (fit_) {
    return layout_;
  }
  const ClusterFit& cluster =
      fit_.emplace(objects_, snapshot_->objects.pods, snapshot_->objects.volumes);
  layout_ = {.fit = &cluster.fit(), .nodes = cluster.states()};
  std::map<std::string_view, std::size_t> workloads;
  for (const ClusterPod* pod : snapshot_->objects.pods) {
    const bool has_node = snapshot_->nodes.contains(pod->node);
    if (pod->is_per_node || (!has_node && !pod->node.empty())) {
      continue;
    }
    const std::string& name = pod_names_.emplace_back(pod->full_name());
    const std::string& owner = pod->owner.empty() ? name : pod->owner;
    const auto [workload, is_new] = workloads.try_emplace(owner, workloads.size());
    if (is_new) {
      layout_.workloads.push_back(observe_workload(owner, *pod));
    }
    pods_.push_back(pod);
    layout_.pods.push_back(
        {.id = std::hash<std::string>()(pod->uid),
         .name = name,
         .workload = workload->second,
         .kind = cluster.kind_of(*pod),
         .node = has_node ? std::optional(cluster.index_of(pod->node)) : std::nullopt,
         .created = pod->created - plan_->history_start,
         .is_ready = pod->is_ready,
         .is_ending = pod->is_ending,
         .is_gated = pod->is_gated,
         .is_safe_to_evict = pod->is_safe_to_evict});
  }
  return layout_;
}

}  // namespace edgewise
