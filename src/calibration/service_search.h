#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "calibration/misfit.h"
#include "calibration/pod_bench.h"

namespace edgewise {

inline constexpr Seconds least_cpu_per_request_s = 1e-6;  // that a site file takes

// The services among which one is sought.
struct SearchSpace {
  Service base;     // its CPU use and its time-out
  int backlog = 0;  // requests that a pod holds beside those that it runs
  PodSetting setting;
  std::vector<Seconds> edges_s;
  // With this, requests may need less CPU than in `base`. Idle pods then burn the rest.
  std::optional<double> rate_a_pod_if_cpu_is_a_bound;
};

struct CautiousChoice {
  Service service;
  // The data allow a much bolder value too.
  bool concurrency_is_a_bound = false;
  bool cv_is_a_bound = false;
  bool io_cv_is_a_bound = false;
};

// Seeks the service whose latencies are production's. Whatever the concurrency and the two cvs,
// `io_wait` is what makes the mean latencies right, so only those three are searched.
class ServiceSearch {
 public:
  ServiceSearch(const std::vector<LoadLevel>& levels, SearchSpace space,
                std::size_t requests_a_level);

  // Of the balancers that fit, the first is taken, unless another leaves a pod clearly less
  // capacity.
  CautiousChoice least_concurrency(const std::vector<Balancer>& balancers);
  // Keeps its concurrency and its balancer.
  CautiousChoice with_largest_cvs(CautiousChoice choice);

 private:
  struct Trial {
    Service service;
    double misfit = never;
  };
  using ByConcurrency = std::map<int, Trial>;
  using Move = std::function<Service(const Service&, double step)>;

  Service with_service_time(Service service, Seconds time_s) const;
  Trial with_best_wait(const Service& start);
  void descend(Trial& best, const Move& move, double step);
  void raise(Trial& largest, const Move& move, double tolerated);
  Trial with_best_cvs(Trial best, std::initializer_list<double> steps);
  Trial with_concurrency(const Trial& near, int concurrency);
  Trial with_ample_concurrency(Balancer balancer);
  ByConcurrency try_concurrencies(Balancer balancer);
  bool try_beside(int concurrency, ByConcurrency& trials);

  SearchSpace space_;
  PodBench bench_;
  Misfit misfit_;
  Seconds lightest_mean_s_;
  Seconds longest_mean_s_ = 0;
  double most_in_flight_ = 0;  // in a pod, on average over a step
};

}  // namespace edgewise
