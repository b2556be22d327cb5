#pragma once

#include <span>
#include <vector>

#include "world/traffic/inbox.h"
#include "world/traffic/pod_queue.h"

namespace edgewise {

// A server whose pods can together want more CPU than it has. Whenever they do, it is divided
// by their cgroups' weights.
class SharedCpu {
 public:
  // `pods` are all that it has, by their index on the server, each run to `now`. Both spans must
  // last for the step.
  void begin(Millicores capacity, Millicores burstable_requests, std::span<PodQueue* const> pods,
             std::span<const Delivery> arrivals, Seconds now);
  void run_until(Seconds time);
  // Takes a request that arrives at the time last run to.
  void admit(PodQueue& pod, const Request& request);

 private:
  void take(PodQueue& pod, const Request& request);
  void after_event(std::size_t busy, Millicores wanted_before, Seconds now);
  void divide(Seconds now);

  Millicores capacity_ = 0;
  Millicores burstable_requests_ = 0;
  Millicores wanted_ = 0;
  Seconds stale_since_ = never;  // when the CPU was to be divided again
  std::span<PodQueue* const> pods_;
  std::span<const Delivery> arrivals_;  // still to come
  std::vector<PodQueue*> busy_;         // those that are active
  std::vector<Seconds> due_;            // of each of them
  std::vector<CpuClaim> claims_;
  CpuDivision division_;
};

}  // namespace edgewise
