#pragma once

#include <span>
#include <vector>

#include "world/traffic/inbox.h"
#include "world/traffic/pod_queue.h"

namespace edgewise {

// SharedCpu's rule for a server whose pods are all simple, several times as fast. Busy pods with
// the same request and limit always run at the same speed, so they form a lane with one meter: the
// CPU time that each has been given. A request is done at a known reading of it, however the speed
// changes in between.
class LaneCpu {
 public:
  // `pods` are by seat, each run to `from`. Uses `arrivals` as scratch space.
  void serve(Millicores capacity, std::span<PodQueue* const> pods, std::vector<Delivery>& arrivals,
             Seconds from, Seconds until);

 private:
  struct Running {
    Seconds done;  // the reading of the lane's meter
    std::uint32_t job;
  };
  struct Lane {
    Millicores request = 0;
    Millicores most_cpu = 0;
    double weight = static_cast<double>(request);
    double most_cores = to_cores(most_cpu);
    double least_slowdown = 1 / most_cores;
    double per_weight = 1 / weight;
    Seconds given = 0;
    double cores = 0;  // of each busy pod
    double slowdown = 0;
    std::vector<Running> running;  // the first to finish last, above one that never does

    double busy() const { return static_cast<double>(std::ssize(running) - 1); }
  };
  struct Seat {
    Ledger* ledger = nullptr;
    Lane* lane = nullptr;
    std::uint32_t room = 0;
    std::uint32_t held = 0;
    std::uint32_t last_job = 0;
    PodQueue::Progress progress;
  };

  void form_lanes(std::span<PodQueue* const> pods);
  void take_over(std::span<PodQueue* const> pods, std::vector<Delivery>& jobs);
  void hand_back(std::span<PodQueue* const> pods);
  void run_to(Seconds time);
  void admit(std::uint32_t job);
  void start(Lane& lane, std::uint32_t job);
  void finish_first(Lane& lane);
  void count_busy(const Lane& lane, int change);
  void divide();

  Millicores capacity_ = 0;
  double cores_ = 0;
  Millicores wanted_ = 0;
  double busy_weight_ = 0;
  Seconds now_ = 0;
  std::span<Delivery> jobs_;  // each pod's are linked through `next`
  std::vector<Lane> lanes_;   // by limit over request, so the most easily satisfied first
  std::vector<Seat> seats_;
  std::vector<Request> held_;
};

}  // namespace edgewise
