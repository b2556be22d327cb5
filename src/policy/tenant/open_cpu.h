#pragma once

#include <span>
#include <vector>

#include "model/observation.h"
#include "model/site.h"

namespace edgewise {

// Counts, for each tenant, the CPU of the servers that are on and take its pods.
class OpenCpu {
 public:
  explicit OpenCpu(const Site& site)
      : site_(&site), cpu_(site.tenants.size()), is_open_(site.servers.size()) {}

  void fill_in(std::span<const ServerObservation> servers, std::span<TenantObservation> tenants);

 private:
  const Site* site_;
  std::vector<Millicores> cpu_;  // for each tenant
  std::vector<bool> is_open_;    // for each server
};

}  // namespace edgewise
