#pragma once

#include <span>
#include <vector>

#include "world/traffic/inbox.h"
#include "world/traffic/pod_queue.h"

namespace edgewise {

// A server whose pods can together want more CPU than it has. Whenever they do, it is divided
// by their cgroups' weights. While there is a core for every request, most pods run freely.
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
  // A request of a pod's free run.
  struct FreeCore {
    Seconds until;
    PodQueue* pod;
  };

  bool has_room_for(std::ptrdiff_t more, Seconds now);
  bool try_to_free(PodQueue& pod, const Request& next);
  bool admit_freely(Seconds next_event, Seconds until);
  void end_free_run(PodQueue& pod, Seconds now);
  void end_free_runs_if_short(Seconds now);
  void drop_busy(std::size_t busy);
  void take(PodQueue& pod, const Request& request);
  void after_event(std::size_t busy, std::ptrdiff_t wanted_before, Seconds now);
  void divide(Seconds now, const PodQueue* changed = nullptr);

  double cores_ = 0;
  std::ptrdiff_t whole_cores_ = 0;
  Millicores burstable_requests_ = 0;
  std::ptrdiff_t wanted_ = 0;    // cores
  Seconds stale_since_ = never;  // when the CPU was to be divided again
  std::span<PodQueue* const> pods_;
  std::span<const Delivery> arrivals_;  // still to come
  std::vector<PodQueue*> busy_;         // those that are active
  std::vector<Seconds> due_;            // of each of them
  std::vector<FreeCore> free_cores_;    // with some that are over; `wanted_` has none of them
  std::vector<CpuClaim> claims_;
  CpuDivision division_;
};

}  // namespace edgewise
