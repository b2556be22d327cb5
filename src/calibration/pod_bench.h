#pragma once

#include <optional>
#include <vector>

#include "calibration/load_levels.h"
#include "calibration/pod_setting.h"
#include "world/traffic/request_meter.h"

namespace edgewise {

// Runs requests through the replay's own pods at the loads that production saw, with no other
// tenant beside them. Every service meets the same random draws, so that two can be compared
// closely.
class PodBench {
 public:
  PodBench(const std::vector<LoadLevel>& levels, std::vector<Seconds> edges_s,
           const PodSetting& setting, std::size_t requests_a_level);

  // At each level. A lost request counts as slower than every edge.
  std::vector<Latencies> run(const Service& service);

 private:
  struct Draws {
    std::size_t pods = 1;
    std::size_t pods_a_server = 1;
    double highest_rate = 0;        // at one pod
    std::vector<Seconds> arrivals;  // at the rate of one pod
    std::vector<float> normals;
    std::vector<float> cpu_shares;  // each request's CPU time over the mean, for `cv_`
  };

  void set_cv(const Service& service);
  bool can_run_short(const Service& service, const Draws& draws) const;
  void serve(const Tenant& tenant, const Draws& draws);
  Latencies tally(Seconds timeout_s) const;

  std::vector<Seconds> edges_s_;
  PodSetting setting_;
  std::vector<Draws> levels_;
  std::optional<double> cv_;
  std::vector<Request> requests_;
  std::vector<RequestCounts> fates_;  // an account for each request, which so shows its latency
};

}  // namespace edgewise
