#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cluster/kubernetes/cluster_copy.h"
#include "cluster/kubernetes/pod_requests.h"
#include "survey/objects/node_names.h"

namespace edgewise {

// What a cluster holds, as the operator has it: without what `apply` and `run` have changed.

struct HpaSettings {
  std::string name;
  int min_replicas = 1;
  int max_replicas = 1;
  std::optional<int> cpu_percent;
  std::optional<Millicores> cpu_average;  // the other way to write a target
  std::string container;
  std::size_t cpu_metric_place = 0;
  bool has_other_metrics = false;
  std::string behavior;  // as JSON; empty if it has none
};

// A Deployment or a Rollout: something that could be a tenant.
struct SurveyedWorkload {
  std::string kubernetes_namespace;
  std::string name;
  const ClusterWorkload* now = nullptr;
  Json deployment;  // null for a Rollout
  int replicas = 1;
  // A new pod, with what admission adds to it: a mesh's sidecar, a LimitRange's requests.
  Json pod_spec;
  ClusterPod new_pod;
  std::vector<ClusterContainer> containers;  // the main one first
  std::vector<std::string> services;         // that select its pods
  std::optional<HpaSettings> hpa;
  std::string other_scaler;  // what its scaling belongs to; empty if it is edgewise's to plan
  std::string budget;
  int min_available = 0;
  std::string why_budgets_block;  // empty if they let a pod be evicted
  std::optional<int> quota_room;  // how many more pods its namespace's quotas admit
  std::map<std::string, std::string> checksums;

  std::string full_name() const { return kubernetes_namespace + '/' + name; }
  int least_replicas() const { return hpa ? hpa->min_replicas : std::max(1, replicas); }
  bool is_scaled_by_a_plan() const {
    return now->deployment != nullptr &&
           !(now->scaler().by_apply.is_empty() && now->scaler().by_run.is_empty());
  }
  bool is_changed_by_a_plan() const {
    return is_scaled_by_a_plan() ||
           (now->deployment != nullptr && !now->deployment->changeable.by_apply.is_empty());
  }
  bool can_surge() const { return now->can_surge() && other_scaler.empty() && quota_room != 0; }
};

// A CronJob that is not suspended.
struct SurveyedCronJob {
  std::string kubernetes_namespace;
  std::string name;
  ClusterPod new_pod;  // as its template has it

  std::string full_name() const { return kubernetes_namespace + '/' + name; }
  std::string id() const { return kubernetes_namespace + "/CronJob/" + name; }
  bool owns(const ClusterPod& pod) const;
};

struct Inventory : ClusterCopy {
  using ClusterCopy::ClusterCopy;

  std::vector<SurveyedWorkload> workloads;
  std::vector<SurveyedCronJob> cron_jobs;
  bool lists_cron_jobs = true;
  NodeNames node_names;
  Json services;
  Json limit_ranges;
  Json ingresses;
  Json ingress_routes;  // Traefik's
  Json gateway_routes;  // HTTPRoutes and GRPCRoutes, each with its `kind`
  std::vector<std::string> warnings;
};

// It only lists, and changes nothing.
Inventory take_inventory(Kubernetes& kubernetes);

}  // namespace edgewise
