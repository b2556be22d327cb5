#pragma once

#include "world/recording.h"
#include "world/traffic/steady_load.h"

namespace edgewise {

// One tenant's requests as a fluid, at a cost that does not depend on their number. A pod has a
// backlog that grows under overload; otherwise lateness is that of a steady load. It is rough, so
// it only shortlists.
class Fluid {
 public:
  // One pod over one step.
  struct Step {
    Seconds length_s = 0;
    double offered = 0;
    double speed = 1;  // against a pod that gets all its CPU, at the dependable speed
    std::size_t pods_of_tenant = 1;
    // Below 1, a crowded server slows each request, although the pod can still use its limit.
    double pace = 1;
  };
  struct Fate {
    double served = 0;
    RequestCounts counts;
  };

  Fluid(const Site& site, const Tenant& tenant, const SteadyLoad& steady, std::uint64_t seed);

  double pod_rate() const { return pod_rate_; }
  double reference_speed() const { return reference_speed_; }
  Fate serve(const Step& step, double& backlog) const;

  // The work of a metrics interval over its expected value. Scalers chase this noise, so it is
  // kept.
  double noise(double expected_requests, std::uint64_t interval) const;

 private:
  const Tenant* tenant_;
  const SteadyLoad* steady_;
  std::uint64_t key_;
  double pod_rate_;  // requests a second that a pod can answer
  double reference_speed_;
};

inline RequestCounts operator*(double factor, const RequestCounts& counts) {
  return {factor * counts.offered, factor * counts.within, factor * counts.late,
          factor * counts.lost, factor * counts.latency_sum_s};
}

}  // namespace edgewise
