#pragma once

#include "live/observe/cluster_reader.h"
#include "live/observe/cluster_view.h"
#include "live/observe/site_accounts.h"
#include "model/local_clock.h"
#include "model/plant.h"

namespace edgewise {

// What outlives any one plan.
struct LiveParts {
  const LiveOptions* options;
  ClusterReader* reader;
  Sampler* sampler;
  Journal* journal;
  Writer* writer;  // null if it only watches
  PowerHooks* hooks;
};

// A real cluster as the controller's plant. It observes and carries out orders, and decides
// nothing.
class LiveSite : public Plant {
 public:
  LiveSite(const StandalonePlan& plan, const LiveParts& parts, const Json& state);

  // Both read the cluster now, and throw std::runtime_error if they cannot.
  Observation observe_at(Seconds time) override;
  Observation observe_without_samples();
  const PodLayout* layout_if_read() const { return view_->layout_if_read(); }

  void apply(const Decision& decision) override;

  void describe(Status& status) const;
  Json state() const;

 private:
  std::unordered_map<std::string, double> read_pod_cores() const;

  Subject subject_of(const Notice& notice) const;
  void note_reasons(const Decision& decision);
  void carry_out(const NodeOrder& order);
  void carry_out(const MoveOrder& move, ScaleOrders& orders);
  ScaleSetting setting_for(std::size_t tenant, const ScaleOrder& order) const;

  const StandalonePlan* plan_;
  LiveParts parts_;
  LocalClock clock_;
  ScaleActor scale_;
  ClusterView::TenantsByDeployment tenant_of_deployment_;
  std::vector<TenantMeter> meters_;
  SiteAccounts accounts_;

  Snapshot snapshot_;
  std::optional<ClusterView> view_;
  std::vector<TenantObservation> tenants_;
  std::vector<ServerStatus> server_statuses_;
};

}  // namespace edgewise
