#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cluster/digests.h"
#include "cluster/kubernetes.h"
#include "model/site.h"

namespace edgewise {

// What a cluster holds, as plain values.

struct ClusterHpa {
  std::string name;
  int min_replicas = 1;
  int max_replicas = 1;
  std::optional<int> cpu_percent;
  std::optional<Millicores> cpu_average;  // the other way to write a target
  std::string container;
  bool has_other_metrics = false;
  std::string behavior;  // as JSON; empty if it has none
};

struct ClusterDeployment {
  std::string kubernetes_namespace;
  std::string name;
  int replicas = 1;
  std::vector<ClusterContainer> containers;  // the main one first
  std::vector<std::string> services;         // that select its pods
  std::set<std::string> nodes;               // on which the scheduler would put its pods
  bool spreads = false;
  bool is_one_a_node = false;
  std::optional<ClusterHpa> hpa;
  std::string budget;
  int min_available = 0;

  std::string full_name() const { return kubernetes_namespace + '/' + name; }
};

struct Inventory {
  std::vector<ClusterNode> nodes;
  std::vector<ClusterPod> pods;
  std::vector<ClusterDeployment> deployments;
};

// It only lists, and changes nothing.
Inventory take_inventory(Kubernetes& kubernetes);

}  // namespace edgewise
