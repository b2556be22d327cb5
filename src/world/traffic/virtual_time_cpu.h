#pragma once

#include <span>
#include <vector>

#include "world/traffic/inbox.h"
#include "world/traffic/pod_queue.h"

namespace edgewise {

// Generalised processor sharing in virtual time. It gives the same result as SharedCpu, several
// times as fast, for a server whose pods are of one QoS class and all run one request at a time
// with no I/O wait. Running pods of the same weight always have the same speed, so they form a
// class with one virtual clock: the CPU time that each of them has been given. A request finishes,
// or a quota runs out, at a known virtual time, however the speed changes in between.
class VirtualTimeCpu {
 public:
  // `pods` are by their index on the server, each run to `from`. Uses `arrivals` as scratch space.
  void serve(Millicores capacity, std::span<PodQueue* const> pods, std::vector<Delivery>& arrivals,
             Seconds from, Seconds until);

 private:
  struct Running {
    Seconds stops;  // in the virtual time of its class: its request is done, or its quota spent
    std::uint32_t pod;
  };
  struct PodClass {
    double weight = 0;
    double per_weight = 1 / weight;
    Seconds given = 0;
    double cores = 0;  // of each running pod
    double slowdown = 0;
    std::vector<Running> running;  // the first to stop last, above one that never does

    double busy() const { return static_cast<double>(std::ssize(running) - 1); }
  };
  struct PodState {
    RequestMeter* meter = nullptr;
    PodClass* pod_class = nullptr;
    std::uint32_t room = 0;
    std::uint32_t held = 0;
    std::uint32_t first_job = 0;
    std::uint32_t last_job = 0;
    // While it runs, in virtual time.
    Seconds done = 0;
    Seconds quota_spent = 0;
    PodQueue::Progress progress;
  };
  struct Throttled {
    std::uint32_t pod;
    Seconds cpu_s;  // that its first request still needs
  };

  void form_classes(std::span<PodQueue* const> pods);
  void take_over(std::span<PodQueue* const> pods, std::vector<Delivery>& jobs);
  void hand_back(std::span<PodQueue* const> pods);
  void hand_back_busy(PodQueue& queue, PodState& pod, Seconds cpu_s);
  void run_to(Seconds time);
  void admit(std::uint32_t job);
  void wake(std::uint32_t pod, Seconds cpu_s);
  void enqueue(PodClass& pod_class, std::uint32_t pod);
  void stop_first(PodClass& pod_class);
  void begin_period(Seconds next_arrival);
  void count_busy(const PodClass& pod_class, int change);
  void divide();

  double cores_ = 0;
  double busy_ = 0;  // running pods, which want a core each
  double busy_weight_ = 0;
  Seconds now_ = 0;
  Seconds period_end_ = never;
  std::span<Delivery> jobs_;       // each pod's are linked through `next`
  std::vector<PodClass> classes_;  // the heaviest, and so the most easily satisfied, first
  std::vector<PodState> states_;
  std::vector<Throttled> throttled_;
  std::vector<Request> held_;
};

}  // namespace edgewise
