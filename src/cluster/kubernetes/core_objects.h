#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cluster/kubernetes/conventions.h"
#include "model/resources.h"
#include "model/series.h"

namespace edgewise {

// What edgewise needs of a cluster's nodes, pods, volumes and PodDisruptionBudgets. An object that
// cannot be understood is no error. Its `fault` says why, and its other fields are set so that
// edgewise leaves it alone.

// The first is on a node that the controller has cordoned or switched. The operator puts the second
// on any object that edgewise must leave alone.
inline constexpr const char* power_annotation = "edgewise/power";
inline constexpr const char* wake_test_annotation = "edgewise/wake-test";
inline constexpr const char* pause_annotation = "edgewise/paused";
// Kubernetes stops evicting once too many of a zone's nodes are not Ready. It does not count nodes
// that have this label.
inline constexpr const char* undisrupted_label = "node.kubernetes.io/exclude-disruption";
inline constexpr const char* safe_to_evict_annotation =
    "cluster-autoscaler.kubernetes.io/safe-to-evict";

struct ClusterNode {
  std::string name;
  Resources allocatable;
  bool is_ready = true;
  bool is_settling = false;  // it still has a taint of a node that is not up
  bool is_cordoned = false;
  bool is_cordoned_by_edgewise = false;  // so it may be draining, off or booting
  bool is_paused = false;
  UnixTime ready_changed = 0;
  std::set<std::string> reasons_to_keep_on;
  std::string power_mark;
  std::string wake_test;
  std::string resource_version;
  Json labels;
  Json taints;  // without those of a cordon, and of being off or just back
  std::string fault;
};

struct ClusterPod {
  std::string kubernetes_namespace;
  std::string name;
  std::string uid;
  std::string node;  // empty until it is scheduled
  // Of a Deployment or a Rollout, NAMESPACE/NAME; of another workload, NAMESPACE/KIND/NAME.
  std::string owner;
  std::string owner_kind;  // empty if nothing controls it
  std::string template_hash;
  bool is_per_node = false;  // a DaemonSet's, or a static pod
  bool runs_to_completion = false;
  bool is_controller = false;  // a copy of edgewise
  bool is_gated = false;       // it waits for something other than a place, such as a volume
  bool is_ready = false;
  bool is_ending = false;
  bool is_safe_to_evict = false;  // its owner says so
  UnixTime created = 0;
  int priority = 0;
  Resources requests;
  std::optional<Seconds> startup_s;
  std::string why_it_cannot_move;  // as far as the pod itself tells
  std::string unmodelled_rule;     // one that the scheduler obeys and `Fit` does not know
  std::vector<std::string> claims;
  std::vector<std::string> empty_dirs;  // on disk, or ephemeral; not marked as safe to lose
  Json labels;
  Json rules;                  // its selectors, affinities, tolerations and host ports
  std::size_t rules_hash = 0;  // of the scheduler's inputs other than CPU and memory
  std::string fault;

  std::string full_name() const { return kubernetes_namespace + '/' + name; }
};

struct ClusterVolume {
  std::string name;
  std::string claim;  // as NAMESPACE/NAME
  bool is_on_a_disk_of_a_node = false;
  bool is_shareable = false;  // between nodes
  bool is_for_one_pod = false;
  std::vector<Json> node_selectors;  // a node must meet each
};

struct ClusterBudget {
  std::string kubernetes_namespace;
  std::string name;
  bool allows_an_eviction = true;  // or would, once the pods that are starting are ready
  Json spec;
};

bool is_paused(const Json& object);
std::string why_not_understood(const std::exception& error);

ClusterNode node_from(const Json& object);
ClusterPod pod_from(const Json& object);
ClusterVolume volume_from(const Json& object);
ClusterBudget budget_from(const Json& object);

}  // namespace edgewise
