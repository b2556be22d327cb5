#pragma once

#include <span>
#include <vector>

#include "world/traffic/inbox.h"
#include "world/traffic/pod_queue.h"

namespace edgewise {

// Generalised processor sharing in virtual time. It gives the same result as SharedCpu, several
// times as fast, for a server whose pods all run one request at a time with no I/O wait. Busy pods
// with the same CPU request and limit always run at the same speed, so they form a class with one
// virtual clock: the CPU time that each of them has been given. A request finishes at a known
// virtual time, however the speed changes in between.
class VirtualTimeCpu {
 public:
  // `pods` are by their index on the server, each run to `from`. Uses `arrivals` as scratch space.
  void serve(Millicores capacity, std::span<PodQueue* const> pods, std::vector<Delivery>& arrivals,
             Seconds from, Seconds until);

 private:
  struct Running {
    Seconds done;  // in the virtual time of its class
    std::uint32_t job;
  };
  struct PodClass {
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
  struct PodState {
    RequestMeter* meter = nullptr;
    PodClass* pod_class = nullptr;
    std::uint32_t room = 0;
    std::uint32_t held = 0;
    std::uint32_t last_job = 0;
    PodQueue::Progress progress;
  };

  void form_classes(std::span<PodQueue* const> pods);
  void take_over(std::span<PodQueue* const> pods, std::vector<Delivery>& jobs);
  void hand_back(std::span<PodQueue* const> pods);
  void run_to(Seconds time);
  void admit(std::uint32_t job);
  void start(PodClass& pod_class, std::uint32_t job);
  void finish_first(PodClass& pod_class);
  void count_busy(const PodClass& pod_class, int change);
  void divide();

  Millicores capacity_ = 0;
  double cores_ = 0;
  Millicores wanted_ = 0;
  double busy_weight_ = 0;
  Seconds now_ = 0;
  std::span<Delivery> jobs_;       // each pod's are linked through `next`
  std::vector<PodClass> classes_;  // by limit over request, so the most easily satisfied first
  std::vector<PodState> states_;
  std::vector<Request> held_;
};

}  // namespace edgewise
