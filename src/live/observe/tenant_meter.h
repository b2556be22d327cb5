#pragma once

#include <unordered_map>

#include "cluster/kubernetes/snapshot.h"
#include "live/observe/sampler.h"
#include "live/observe/shadow_replay.h"
#include "live/runtime/status.h"
#include "model/decision.h"
#include "outputs/plan/plan_file.h"

namespace edgewise {

// Makes one tenant's observation, and keeps its tallies.
class TenantMeter {
 public:
  struct Readings {
    const std::optional<TenantRates>* rates;
    const std::unordered_map<std::string, double>* pod_cores;
    Seconds now;  // in the controller's time
    Seconds local_offset_s;
  };

  TenantMeter(const StandalonePlan& plan, std::size_t index, const Json& state);

  // `workload` is null if there is none. The observation points into this object.
  TenantObservation observe(const ClusterWorkload* workload);
  void add_sample(const Readings& readings, TenantObservation& observation, Journal& journal);
  void note(const ScaleOrder& order);

  // For the sample that was last added, which may be null.
  LiveInterval::OfTenant interval_of(const TenantSample* sample) const;

  const ClusterWorkload* workload() const { return workload_; }
  Subject subject() const;
  const TenantStatus& status() const { return status_; }
  Json state() const;

 private:
  const Tenant& tenant() const { return plan_->site.tenants[index_]; }
  bool awaits_apply() const;
  std::string why_it_is_left_alone() const;
  void check_against_plan(Journal& journal) const;

  const StandalonePlan* plan_;
  std::size_t index_;
  std::string late_query_fault_;
  const ClusterWorkload* workload_ = nullptr;
  TenantSample sample_;
  std::string why_no_sample_;
  std::string why_left_alone_;
  TenantStatus status_;
};

}  // namespace edgewise
