#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/plant.h"
#include "model/site.h"

namespace edgewise {

// Kubernetes' scheduler. Of the servers with room that a pod may use, it takes the least allocated
// (the mean of the CPU and memory shares; ties by name). Until a tenant spans `spread` servers, it
// prefers those that have none of its pods.
class Scheduler {
 public:
  explicit Scheduler(const Site& site);

  bool may_run(std::size_t tenant, std::size_t server) const {
    return allowed_[tenant * site_->servers.size() + server] != 0;
  }
  // Nothing if the pod stays Pending.
  std::optional<std::size_t> choose(std::span<const ServerObservation> states,
                                    std::size_t tenant) const;

 private:
  const Site* site_;
  std::vector<std::size_t> by_name_;
  std::vector<std::uint8_t> allowed_;
};

}  // namespace edgewise
