#pragma once

#include <span>
#include <vector>

#include "world/pod_queue.h"

namespace edgewise {

// A server whose pods can together want more CPU than it has. When they do, it is divided in
// proportion to their requests; none gets more than it can use, and what is left is divided again.
class SharedCpu {
 public:
  explicit SharedCpu(Millicores capacity) : capacity_(capacity) {}

  // Each tenant's requests come in order of arrival; `begin` merges them.
  void deliver(PodQueue& pod, const Request& request) { inbox_.push_back({request, &pod}); }
  // `pods` are all that it has, each run to `now`.
  void begin(std::span<PodQueue* const> pods, Seconds now);
  void run_until(Seconds time);
  // Takes a request that arrives at the time last run to.
  void admit(PodQueue& pod, const Request& request);

 private:
  struct Delivery {
    Request request;
    PodQueue* pod;
  };
  struct Share {
    std::size_t busy;
    double weight;
    double wanted_cores;
  };

  void merge_inbox();
  void after_event(std::size_t busy, Millicores wanted_before, Seconds now);
  void divide(Seconds now);

  Millicores capacity_;
  Millicores wanted_ = 0;
  std::vector<Delivery> inbox_;
  std::size_t delivered_ = 0;
  std::vector<PodQueue*> busy_;  // those that hold a request
  std::vector<Seconds> due_;     // of each of them
  std::vector<Share> unsettled_;
};

}  // namespace edgewise
