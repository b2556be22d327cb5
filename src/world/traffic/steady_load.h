#pragma once

#include <cstdint>
#include <vector>

#include "model/site.h"

namespace edgewise {

// What a tenant's requests meet when its pods stay at one load, measured in the exact world. The
// load is the arrival rate as a share of what the pods can answer.
class SteadyLoad {
 public:
  struct Outcome {
    double missed = 0;  // the share that is late or lost
    double lost = 0;
    Seconds mean_latency_s = 0;
  };

  static constexpr double highest_load = 0.95;

  SteadyLoad(const Site& site, const Tenant& tenant, std::uint64_t seed);

  Outcome at(double load, std::size_t pods) const;
  // The share that misses at any load: past the highest, it rises to all of them.
  double missed_at(double load, std::size_t pods) const;
  // In whole percents.
  double highest_load_within(const Slo& slo, std::size_t pods) const;

 private:
  // A curve for 1, 2, 4, ... pods. Pods that are chosen at random are independent, and need one.
  std::vector<std::vector<Outcome>> curves_;
};

std::vector<SteadyLoad> steady_loads_of(const Site& site, std::uint64_t seed);  // for each tenant

}  // namespace edgewise
