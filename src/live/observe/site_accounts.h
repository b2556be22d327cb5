#pragma once

#include "live/observe/energy_tally.h"
#include "live/observe/shadow_replay.h"
#include "live/observe/tenant_meter.h"

namespace edgewise {

// What the site has used and saved, what the plan would have, and where the two part. No decision
// depends on any of it.
class SiteAccounts {
 public:
  // What one step has read.
  struct Step {
    const Snapshot* snapshot;
    const Observation* observation;
    std::span<const TenantMeter> tenants;
    const std::unordered_map<std::string, double>* pod_cores;
    Seconds time;
  };

  // `sets_scale` tells that the pods are as the plan has them, so that its replay should match.
  SiteAccounts(const StandalonePlan& plan, const Json& state, bool sets_scale);

  using Meters = std::vector<std::optional<Watts>>;  // of each server

  Meters read_meters(Seconds time, Sampler& sampler, Journal& journal) const;
  void count(const Step& step, const Meters& watts, Journal& journal);
  void describe(Status& status) const;  // after its servers are filled in
  Json state() const;

 private:
  void count_energy(const Step& step, const Meters& watts, Journal& journal);
  void replay_demand(const Step& step, Journal& journal);

  const StandalonePlan* plan_;
  bool sets_scale_;
  EnergyTally energy_;
  ShadowReplay shadow_;
};

}  // namespace edgewise
