#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/scheduling/site_fit.h"

namespace edgewise {

// Kubernetes' scheduler. Of the servers where a pod fits, it takes the least allocated (the mean of
// the CPU and memory shares; ties by name). Until a tenant spans `spread` servers, it prefers those
// that have none of its pods.
class Scheduler {
 public:
  explicit Scheduler(const Site& site);

  const Fit& fit() const { return fit_; }
  bool may_run(std::size_t tenant, std::size_t server) const {
    return fit_.kind(tenant).is_open[server] != 0;
  }
  // Nothing if the pod stays Pending. With `prefers_lasting`, a server that never goes off is taken
  // before any other.
  std::optional<std::size_t> choose(std::span<const ServerObservation> states, std::size_t tenant,
                                    bool prefers_lasting = false) const;

 private:
  const Site* site_;
  Fit fit_;
  std::vector<std::size_t> rank_by_name_;
};

}  // namespace edgewise
