#pragma once

#include <span>
#include <vector>

#include "model/observation.h"
#include "model/site.h"
#include "policy/advice.h"

namespace edgewise {

// A scaler may ask for more pods than its tenant's load needs (`TenantObservation::needed`). These
// rules make such spare pods give way to pods that are needed.
class SparePods {
 public:
  explicit SparePods(const Site& site);

  void give_way(const Observation& observation, std::span<Advice> advice, Seconds now);

 private:
  void make_room(std::span<const TenantObservation> tenants, std::span<Advice> advice) const;
  void let_others_go_first(const Observation& observation, std::span<Advice> advice,
                           Seconds now) const;

  const Site* site_;
  std::vector<double> pod_cores_;     // for each of the site's tenants
  std::vector<std::size_t> tenants_;  // those that may have spare pods
};

}  // namespace edgewise
