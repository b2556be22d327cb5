#pragma once

#include <span>
#include <vector>

#include "model/decision.h"
#include "model/site.h"

namespace edgewise {

// An HPA with no `behavior` takes the highest count of its last five minutes, even if that means
// scaling up. So it brings back the extra pods of a drain, until that window has passed. Counted as
// need, they would call off every drain, or start the server again as soon as it was off.
class LingeringPods {
 public:
  explicit LingeringPods(const Site& site) : site_(&site) {}

  // During a drain and for that long after it, leaves out the pods of such HPAs that their load
  // does not call for. The result lasts until the next call.
  Observation left_out_of(const Observation& observation, std::span<const ScaleOrder> orders,
                          Seconds now);

 private:
  int pods_called_for(std::size_t tenant, const TenantObservation& seen,
                      const ScaleOrder& order) const;
  void leave_out(std::size_t tenant, int pods_to_keep);

  const Site* site_;
  std::vector<TenantObservation> tenants_;
  std::vector<ServerObservation> servers_;
};

}  // namespace edgewise
