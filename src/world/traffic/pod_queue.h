#pragma once

#include <algorithm>
#include <deque>
#include <span>
#include <utility>
#include <vector>

#include "world/traffic/cpu_division.h"
#include "world/traffic/cpu_quota.h"
#include "world/traffic/request_meter.h"

namespace edgewise {

// The requests inside one pod. Each waits for a slot, shares the pod's CPU equally with the others
// that compute, and then waits for I/O in its slot. All that compute stall while the pod is
// throttled.
class PodQueue {
 public:
  PodQueue(const Tenant& tenant, RequestMeter& meter, Seconds now);

  std::size_t held() const { return waiting_.size() + computing_.size() + in_io_.size(); }
  bool is_active() const { return !computing_.empty() || !waiting_.empty(); }  // it has events
  const Cgroup& cgroup() const { return cgroup_; }
  Millicores burst_cpu() const { return static_cast<Millicores>(slots_) * 1000; }
  Millicores wanted_cpu() const {
    return is_throttled_ ? 0 : static_cast<Millicores>(computing_.size()) * 1000;
  }
  double granted_cores() const { return cores_; }
  Seconds last_answer() const { return last_answer_; }
  Seconds take_cpu_s() { return std::exchange(cpu_s_, 0); }

  // Event by event, for a caller that divides a server's CPU. After `admit` and `handle_due` it
  // must `grant` again.
  Seconds due() const { return due_; }
  void run_to(Seconds time);  // no later than due()
  // The end of a wait for I/O is an event only if a request is waiting for its slot. Otherwise it
  // changes nothing else, so such answers are booked many at a time. Until then they count as held.
  void end_waits_until(Seconds time);
  void admit(const Request& request);
  void handle_due();
  void grant(double cores);
  void lose_all();  // its server has died

  // For a pod that gets all the CPU it wants: takes `arrivals`, in order, and runs to `until`.
  void serve(std::span<const Request> arrivals, Seconds until);
  void serve_by_events(std::span<const Request> arrivals, Seconds until);

  // A simple pod runs one request at a time and has no I/O wait. Another may run it for a while:
  // the requests go and come back in order, each with the CPU time that it still needs.
  struct Progress {
    Seconds cpu_s = 0;
    Seconds last_answer = 0;
    CpuQuota quota{never};
  };
  bool is_simple() const { return slots_ == 1 && io_wait_s_ == 0; }
  std::size_t capacity() const { return capacity_; }
  RequestMeter& meter() const { return *meter_; }
  Progress hand_over(std::vector<Request>& requests);
  void take_back(std::span<const Request> requests, Seconds now, const Progress& made);

 private:
  struct Timed {
    double done;  // the reading of `progress_`, or of the clock, at which its phase ends
    Request request;

    bool operator>(const Timed& other) const { return done > other.done; }
  };

  enum class Event : std::uint8_t { computed, io_done, throttled, new_period };

  Seconds io_wait_of(const Request& request) const;
  void expect(Event event, Seconds time);
  void start(const Request& request);
  void end_computing();
  void answer(const Request& request);
  void handle_all_due(Seconds until);
  void serve_one_at_a_time(std::span<const Request> arrivals, Seconds until);

  RequestMeter* meter_;
  std::size_t slots_;
  std::size_t capacity_;
  Seconds io_wait_s_;
  double io_sigma_;  // of its logarithm
  Cgroup cgroup_;
  CpuQuota quota_;
  bool is_throttled_ = false;
  Seconds refilled_at_ = 0;  // the end of its latest throttling

  std::deque<Request> waiting_;
  std::vector<Timed> computing_;  // a heap, the first to finish on top
  std::deque<Timed> in_io_;       // the first to finish in front

  Seconds clock_;
  Seconds due_ = never;
  Event next_event_ = Event::computed;
  double cores_ = 0;
  double cores_each_ = 0;
  Seconds progress_ = 0;  // the CPU time of a request that has computed since the pod was last idle
  Seconds cpu_s_ = 0;
  Seconds last_answer_ = 0;

  std::vector<Seconds> answer_times_;  // scratch space of serve_one_at_a_time
};

}  // namespace edgewise
