#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/json.h"
#include "model/resources.h"
#include "model/series.h"

namespace edgewise {

// What edgewise needs of a cluster's objects. Each function throws ValueError.

// On a node that the controller has cordoned or switched; and on what it must leave alone.
inline constexpr const char* power_annotation = "edgewise/power";
inline constexpr const char* pause_annotation = "edgewise/paused";

struct ClusterNode {
  std::string name;
  Resources allocatable;
  bool is_ready = true;
  bool is_open = true;  // to a pod that tolerates nothing
  bool is_cordoned = false;
  bool is_paused = false;
  UnixTime ready_changed = 0;
  std::set<std::string> reasons_to_keep_on;
  std::string power_mark;
  std::string resource_version;
  Json labels;
};

struct ClusterPod {
  std::string kubernetes_namespace;
  std::string name;
  std::string uid;
  std::string node;        // empty until it is scheduled
  std::string deployment;  // empty if it belongs to none
  std::string owner;       // the same, as NAMESPACE/NAME
  std::string template_hash;
  bool is_per_node = false;  // a DaemonSet's, or a static pod
  bool is_ready = false;
  bool is_ending = false;
  UnixTime created = 0;
  Resources requests;
  std::optional<Seconds> startup_s;
  std::string why_it_cannot_move;  // as far as the pod itself tells
  std::vector<std::string> claims;
  Json labels;

  std::string full_name() const { return kubernetes_namespace + '/' + name; }
};

struct ClusterContainer {
  std::string name;
  std::optional<Millicores> cpu_request;
  std::optional<Millicores> cpu_limit;
  Bytes memory = 0;
};

struct ClusterVolume {
  std::string name;
  std::string claim;  // as NAMESPACE/NAME
  bool is_on_a_disk_of_a_node = false;
  Json node_selector;
};

struct ClusterBudget {
  std::string kubernetes_namespace;
  std::string name;
  bool allows_an_eviction = true;
  Json spec;
};

std::string name_of(const Json& object);
std::string namespace_of(const Json& object);
bool is_paused(const Json& object);
std::optional<std::int64_t> amount_of(const Json& resources, const char* name, double times = 1);

// Those that run for the pod's whole life, sidecars among the init containers included.
std::vector<ClusterContainer> containers_of(const Json& pod_spec);

ClusterNode node_from(const Json& object);
ClusterPod pod_from(const Json& object);
ClusterVolume volume_from(const Json& object);
ClusterBudget budget_from(const Json& object);

}  // namespace edgewise
