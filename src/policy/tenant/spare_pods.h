#pragma once

#include <span>
#include <vector>

#include "model/observation.h"
#include "model/site.h"
#include "policy/advice.h"

namespace edgewise {

// The tenants whose pods come and go with the servers. Between them they fill those servers, so
// each has pods that it can do without.
class Followers {
 public:
  Followers(const Site& site, std::vector<std::size_t> tenants);

  // Gives each the CPU of the servers that take its pods.
  void count_open_cpu(std::span<const ServerObservation> servers,
                      std::span<TenantObservation> tenants);
  // Raises a count that its load has outgrown. The room for that, and for a rollout's extra pods,
  // comes from what the others can do without.
  void make_room(std::span<const TenantObservation> tenants, std::span<Advice> advice) const;
  // While a server comes up for other pods, these must not take it first.
  void let_others_go_first(const Observation& observation, std::span<Advice> advice,
                           Seconds now) const;

 private:
  const Site* site_;
  std::vector<std::size_t> tenants_;
  std::vector<double> pod_cores_;     // for each of the site's tenants
  std::vector<Millicores> open_cpu_;  // likewise
  std::vector<bool> is_open_;         // for each server
};

}  // namespace edgewise
