#pragma once

#include <optional>

#include "model/site.h"

namespace edgewise {

// What is known of a service's pods, apart from its metrics.
struct PodSetting {
  std::optional<Millicores> cpu_limit;
  // What its gateway aims at. Several copies of one that do not know of each other come close to
  // `random`, so that is tried too.
  Balancer balancer = Balancer::random;
  // The servers over which the pods are spread. The replay makes pods wait for a small server's
  // CPU, so a fit must not put that down to the service as well.
  std::size_t servers = 1;
  std::optional<Millicores> server_cpu;
};

}  // namespace edgewise
