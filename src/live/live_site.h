#pragma once

#include "cluster/keep_on.h"
#include "live/cluster_reader.h"
#include "live/drain_check.h"
#include "live/power_actor.h"
#include "live/scale_actor.h"
#include "live/tenant_keeper.h"
#include "model/local_clock.h"
#include "policy/controller.h"

namespace edgewise {

// What outlives any one plan.
struct LiveParts {
  const LiveOptions* options;
  ClusterReader* reader;
  Sampler* sampler;
  Journal* journal;
  PowerActor* power;
  ScaleActor* scale;
};

// A real cluster as the controller's plant. What the controller may not do is part of what it sees:
// a node that must stay on is `kept_on`, and one that cannot be used has `failed`.
class LiveSite : public Plant {
 public:
  LiveSite(const StandalonePlan& plan, const Controller& controller, const LiveParts& parts,
           const Json& state);

  // Reads the cluster now. Throws std::runtime_error if it cannot.
  Observation observe_at(Seconds time) override;
  void apply(const Decision& decision) override;
  // For when the controller stops: no drain is left half done, and HPAs may add pods.
  void let_go();

  std::vector<TenantStatus> tenant_statuses() const;
  void describe(Status& status) const;
  Json state() const;

 private:
  bool acts_on_power() const;
  std::unordered_map<std::string, double> read_pod_cores() const;
  int replicas_without_replacements(const ClusterWorkload& deployment) const;
  void observe_tenants(const std::vector<std::optional<TenantRates>>& rates, Seconds time);
  void read_cluster(bool with_budgets);
  void observe_servers();
  void observe_server(std::size_t index, const KeepOnRules& rules, DrainCheck* check);
  void count_pods(const Snapshot::Node& node, std::size_t index);
  std::string why_none_may_go_off() const;
  std::string why_a_pod_stays(const ClusterPod& pod) const;
  std::string why_it_stays_on(const Server& server, const Snapshot::Node& node,
                              const KeepOnRules& rules) const;
  void count_energy(Seconds time);
  std::map<std::string, ScaleSetting> wanted_settings(const Decision& decision);
  void start_what_must_be_on();
  void start_one_for_waiting_pods();

  const StandalonePlan* plan_;
  LiveParts parts_;
  LocalClock clock_;
  std::map<std::string, std::size_t> tenant_of_deployment_;
  std::vector<TenantKeeper> keepers_;

  std::set<std::string> followers_;  // the Deployments whose pods come and go with the servers

  Snapshot snapshot_;
  std::vector<TenantObservation> tenants_;
  std::vector<ServerObservation> servers_;
  std::vector<ServerStatus> server_statuses_;
  std::string held_on_;  // why no server may go off in this step; empty if they may
  std::string_view power_reason_;
  std::map<std::string, std::set<std::string>> tried_for_pod_;  // servers, by the pod's uid
  bool has_applied_ = false;

  std::optional<Seconds> last_time_;
  Seconds seconds_run_ = 0;
  double saved_joules_ = 0;
};

}  // namespace edgewise
