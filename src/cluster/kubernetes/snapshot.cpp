#include "cluster/kubernetes/snapshot.h"

#include <fmt/format.h>

#include <algorithm>

namespace edgewise {
namespace {

// A Rollout may have the name of the Deployment that it has taken over from.
bool is_rollout(const ClusterWorkload& workload) {
  return std::ranges::count(workload.pods, "Rollout", &ClusterPod::owner_kind) > 0;
}

// A claim whose volume is not known is taken to be ReadWriteOnce, as most are.
bool has_unshared_volume(const ClusterWorkload& workload, const std::set<std::string>& shareable) {
  const auto has_one = [&](const ClusterPod* pod) {
    return std::ranges::any_of(
        pod->claims, [&](const std::string& claim) { return !shareable.contains(claim); });
  };
  return std::ranges::any_of(workload.pods, has_one) ||
         (workload.deployment != nullptr && has_one(&workload.deployment->new_pod));
}

// Judged by the settings from before `run`, so that a drain's extra pod does not count.
bool may_have_several_pods(const ClusterWorkload& workload) {
  const Changeable& scaler = workload.scaler();
  return scaler.without_run()[scaler.is_hpa() ? "maxReplicas" : "replicas"] > 1;
}

// Whether its HPA's minimum equals the maximum, which edgewise never raises.
bool is_held_by_its_hpa(const ClusterWorkload& workload) {
  if (workload.own_hpa() == nullptr) {
    return false;
  }
  const Fields bounds = workload.own_hpa()->original();
  return bounds["maxReplicas"] <= bounds["minReplicas"];
}

// The named bound of the operator's HPA. If there is no HPA, it is the operator's replica count.
Json operators_count(const ClusterWorkload& workload, const char* bound) {
  return workload.own_hpa() ? workload.own_hpa()->original()[bound]
                            : workload.deployment->changeable.original()["replicas"];
}

}  // namespace

const Changeable* ClusterWorkload::own_hpa() const {
  return hpa() != nullptr && !hpa()->changeable.by_apply.is_added ? &hpa()->changeable : nullptr;
}

bool ClusterWorkload::is_understood() const {
  return deployment != nullptr && deployment->changeable.fault.empty() && scaler().fault.empty();
}

bool ClusterWorkload::is_paused() const {
  return deployment != nullptr && (deployment->changeable.is_paused || scaler().is_paused);
}

int ClusterWorkload::replicas() const {
  if (deployment == nullptr || !deployment->changeable.fault.empty() || is_rollout(*this)) {
    return static_cast<int>(pods.size());
  }
  const int asked = deployment->replicas();
  if (!hpa() || asked == 0) {
    return asked;
  }
  const Fields& bounds = hpa()->changeable.fields;
  return std::max(bounds["minReplicas"].get<int>(),
                  std::min(asked, bounds["maxReplicas"].get<int>()));
}

bool ClusterWorkload::is_rolling_out() const {
  return std::ranges::adjacent_find(pods, std::not_equal_to{}, &ClusterPod::template_hash) !=
         pods.end();
}

int ClusterWorkload::most_unavailable(int replicas) const {
  const int stopped =
      deployment->is_recreated ? replicas : pods_in(deployment->max_unavailable, replicas, false);
  return deployment->forbids_surge ? std::max(stopped, 1) : stopped;
}

std::string_view ClusterWorkload::why_hands_off() const {
  if (deployment == nullptr) {
    return "";
  }
  if (is_paused()) {
    return "paused";
  }
  if (!is_understood()) {
    return "not understood";
  }
  return replicas() == 0 ? "scaled to zero by someone else" : "";
}

int ClusterWorkload::pods_on(const std::string& node) const {
  return static_cast<int>(std::ranges::count(pods, node, &ClusterPod::node));
}

std::string ClusterWorkload::other_scaler() const {
  if (is_rollout(*this)) {
    return "a Rollout";
  }
  if (deployment == nullptr) {
    return "its own controller";
  }
  if (!is_understood()) {
    return "settings that cannot be understood";
  }
  if (!deployment->scaling_tool.empty()) {
    return deployment->scaling_tool;
  }
  if (hpa() && !hpa()->scaling_tool.empty()) {
    return hpa()->scaling_tool;
  }
  if (!scaler().controller.empty()) {
    return "a " + scaler().controller;
  }
  if (hpas.size() > 1) {
    return "several HPAs";
  }
  if (hpa() && hpa()->cpu_metrics != 1) {
    return fmt::format("an HPA with {} CPU metric",
                       hpa()->cpu_metrics == 0 ? "no" : "more than one");
  }
  return "";
}

std::string ClusterWorkload::why_it_runs_once() const {
  if (deployment == nullptr || (!has_unshared_volume && deployment->rolls_with_extra_pod()) ||
      operators_count(*this, "maxReplicas") > 1) {
    return "";
  }
  if (has_unshared_volume) {
    return "it has a ReadWriteOnce volume";
  }
  return deployment->is_recreated ? "its strategy is Recreate" : "its maxSurge is 0";
}

std::string ClusterWorkload::why_it_must_not_restart() const {
  const int least = std::max<int>(1, operators_count(*this, "minReplicas"));
  if (has_unshared_volume || most_unavailable(least) >= least) {
    return "a restart would take it down";
  }
  if (!deployment->new_pod.empty_dirs.empty()) {
    return "a restart would erase local data";
  }
  return deployment->new_pod.why_it_cannot_move.empty() ? "" : "its pods are not to be disturbed";
}

// A workload with a hard topology spread cannot surge. The scheduler would count the pod that is
// about to leave, and could put the extra pod where it breaks the spread afterwards.
bool ClusterWorkload::can_surge() const {
  return other_scaler().empty() && !is_held_by_its_hpa(*this) && !has_unshared_volume &&
         deployment->rolls_with_extra_pod() &&
         !(deployment->new_pod.rules.contains("spread") && may_have_several_pods(*this));
}

// An emptyDir that is not in the template, such as one that a mesh injects, is only scratch space.
std::string ClusterWorkload::data_lost_with(const ClusterPod& pod) const {
  for (const std::string& name : pod.empty_dirs) {
    if (deployment == nullptr || std::ranges::count(deployment->new_pod.empty_dirs, name) > 0) {
      return name;
    }
  }
  return "";
}

Snapshot::Snapshot(ClusterObjects all, UnixTime now) : time(now), objects(std::move(all)) {
  for (const ClusterNode* node : objects.nodes) {
    nodes[node->name].object = node;
  }
  for (const ClusterDeployment* deployment : objects.deployments) {
    workloads[deployment->changeable.full_name()].deployment = deployment;
  }
  for (const ClusterPod* pod : objects.pods) {
    if (const auto node = nodes.find(pod->node); node != nodes.end()) {
      node->second.pods.push_back(pod);
    } else if (pod->node.empty() && !pod->is_ending && !pod->is_per_node) {
      unscheduled.push_back(pod);
    }
    if (!pod->owner.empty() && !pod->is_per_node && !pod->is_ending) {
      workloads[pod->owner].pods.push_back(pod);
    }
  }
  for (const ClusterHpa* hpa : objects.hpas) {
    if (const auto target = workloads.find(hpa->target); target != workloads.end()) {
      target->second.hpas.push_back(hpa);
    }
  }
  std::set<std::string> shareable;
  for (const ClusterVolume* volume : objects.volumes) {
    if (volume->is_shareable) {
      shareable.insert(volume->claim);
    }
  }
  for (auto& [name, workload] : workloads) {
    workload.has_unshared_volume = has_unshared_volume(workload, shareable);
  }
}

const ClusterWorkload* Snapshot::workload_of(const ClusterPod& pod) const {
  const auto found = workloads.find(pod.owner);
  return found == workloads.end() ? nullptr : &found->second;
}

std::vector<std::string> Snapshot::faults() const {
  std::vector<std::string> faults;
  const auto add = [&](const std::string& fault, const auto& title) {
    if (!fault.empty()) {
      faults.push_back(fmt::format("{} {}, and is left alone", title(), fault));
    }
  };
  for (const ClusterNode* node : objects.nodes) {
    add(node->fault, [&] { return "Node " + node->name; });
  }
  for (const ClusterPod* pod : objects.pods) {
    add(pod->fault, [&] { return "Pod " + pod->full_name(); });
  }
  for (const ClusterDeployment* deployment : objects.deployments) {
    add(deployment->changeable.fault, [&] { return deployment->changeable.title(); });
  }
  for (const ClusterHpa* hpa : objects.hpas) {
    add(hpa->changeable.fault, [&] { return hpa->changeable.title(); });
  }
  return faults;
}

}  // namespace edgewise
