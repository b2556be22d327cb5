#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "planner/replay/trials.h"
#include "policy/method.h"

namespace edgewise {

// One point of a tenant's frontier of pods against risk.
struct ScalerOption {
  Choice scale;
  std::vector<int> replicas;  // in each minute
  double risk = 0;            // of a miss on demand that is not seen yet: 1 is a likely one
};

// The scalers that have been fitted to one tenant alone. Threads may share it.
class TenantFits {
 public:
  TenantFits(const Site& site, const History& past, std::size_t tenant, std::uint64_t seed);

  const TenantTrials& alone() const { return alone_; }
  const Tenant& tenant() const { return alone_.tenant(); }

  Choice fit(const ScalingMethod& method, const ScalingGoal& goal) const;
  // The scaler as it is, and then with more and more caution.
  std::vector<ScalerOption> frontier_of(const Choice& scale) const;

 private:
  struct Fitted {
    const ScalingMethod* method;
    ScalingGoal goal;
    Choice choice;
  };

  TenantTrials alone_;
  TenantTrials stressed_;
  mutable std::mutex mutex_;
  mutable std::vector<Fitted> fitted_;
  mutable std::vector<std::vector<ScalerOption>> frontiers_;
};

// Lets searches on sites that differ in little share the fits of the tenants that are the same.
// It changes no result.
class FitCache {
 public:
  std::shared_ptr<const TenantFits> fits_of(const Site& site, const History& past,
                                            std::size_t tenant, std::uint64_t seed);

 private:
  std::mutex mutex_;
  std::vector<std::shared_ptr<const TenantFits>> known_;
};

// As much of its error budget as a method is tuned to spend.
double tuning_budget(const ScalingMethod& method);

}  // namespace edgewise
