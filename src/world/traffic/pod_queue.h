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
  std::ptrdiff_t wanted_cores() const { return is_throttled_ ? 0 : std::ssize(computing_); }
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
  void grant_all() { grant(static_cast<double>(wanted_cores())); }
  void lose_all();  // its server has died

  // While nothing hinders a pod's requests, each is done its CPU time and its wait after it came.
  // Such a free run needs no events. The caller sees to it that each request has a core, and ends
  // the run before it calls anything else.
  bool runs_freely() const { return runs_freely_; }
  // Unless the pod's slots or quota would hinder `next`, or a request that it holds.
  bool try_to_run_freely(const Request& next);
  bool try_to_admit_freely(const Request& request);
  void end_free_run(Seconds now);
  // Calls `visit` with the time at which each request of a free run has had its CPU.
  template <typename Visit>
  void for_each_free_request(Visit visit) const {
    for (const FreeRequest& free : free_) {
      visit(free.computed);
    }
  }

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

  struct FreeRequest {
    Seconds computed;
    Seconds answered;
    Request request;
  };

  enum class Event : std::uint8_t { computed, io_done, throttled, new_period };

  Seconds io_wait_of(const Request& request) const {
    return io_sigma_ == 0 ? io_wait_s_ : draw_io_wait(request);
  }
  void start(const Request& request);
  void end_computing();
  void begin_wait(const Timed& waiting);
  void answer(const Request& request);
  Seconds draw_io_wait(const Request& request) const;
  QuotaClaim book_free_run(Seconds now);
  bool has_room_to_run_freely(const Request& request);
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

  bool runs_freely_ = false;
  std::vector<FreeRequest> free_;  // booked up to `clock_`
  // What further requests may surely take. Once either is used up, the run is booked again.
  std::size_t free_slots_ = 0;
  Seconds free_quota_s_ = 0;

  std::vector<Seconds> answer_times_;  // scratch space of serve_one_at_a_time
};

inline bool PodQueue::try_to_admit_freely(const Request& request) {
  if ((free_slots_ == 0 || free_quota_s_ < request.cpu_s) && !has_room_to_run_freely(request)) {
    return false;
  }
  --free_slots_;
  free_quota_s_ -= request.cpu_s;
  const Seconds computed = request.arrival + request.cpu_s;
  free_.emplace_back(computed, computed + io_wait_of(request), request);
  return true;
}

}  // namespace edgewise
