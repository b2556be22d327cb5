#pragma once

#include <vector>

#include "planner/search/risk.h"

namespace edgewise {

// The policies that lie a step away from one that has been assessed. None is that one itself.
class PolicySteps {
 public:
  // `boldest` has each tenant's scaler with no caution added.
  PolicySteps(const SitePast& past, Policy boldest, bool may_change_requests);

  const Site& site() const { return past_->site(); }

  // More pods or CPU weight for the tenants that have most of the risk, and less for those that
  // can spare them. The likeliest to help come first.
  std::vector<Policy> between_tenants(const Assessment& from) const;
  // Other settings of the node scaler, or fewer pods for those that can spare them.
  std::vector<Policy> of_capacity(const Assessment& from) const;
  // With no CPU request below that of `earlier`, unless requests are only weights.
  Policy with_requests_back(const Policy& policy, const Policy& earlier) const;

 private:
  using Tenants = std::vector<std::size_t>;

  Policy with_more_pods(Policy policy, const Tenants& tenants, double at_a_load,
                        double at_least) const;
  Policy with_fewer_pods(Policy policy, const Tenants& tenants) const;
  Policy with_requests_times(const Policy& policy, const Tenants& tenants, double factor) const;
  std::vector<Policy> those_that_differ(std::vector<Policy> policies, const Policy& from) const;

  const SitePast* past_;
  Policy boldest_;
  bool may_change_requests_;
  std::vector<double> least_cores_;  // to which each tenant's request may be lowered
};

// The same with no risk for the tenants that have most of it. They stay as they are in its steps.
Assessment without_the_needy(Assessment assessed);

}  // namespace edgewise
