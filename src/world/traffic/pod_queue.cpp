#include "world/traffic/pod_queue.h"

#include <functional>

namespace edgewise {

PodQueue::PodQueue(const Tenant& tenant, RequestMeter& meter, Seconds now)
    : meter_(&meter),
      slots_(std::min(tenant.service.concurrency, tenant.service.queue)),
      capacity_(tenant.service.queue),
      io_wait_s_(tenant.service.io_wait_s),
      cpu_request_(tenant.pod.nominal_cpu()),
      most_cpu_(tenant.most_cpu_for_requests()),
      clock_(now) {}

void PodQueue::run_to(Seconds time) {
  const Seconds elapsed = time - clock_;
  progress_ += elapsed * cores_each_;
  cpu_s_ += elapsed * cores_;
  clock_ = time;
}

void PodQueue::admit(const Request& request) {
  run_to(request.arrival);
  if (computing_.size() + in_io_.size() < slots_) {
    start(request);
  } else if (held() < capacity_) {
    waiting_.push_back(request);
  } else {
    meter_->lose(request);
  }
}

void PodQueue::start(const Request& request) {
  progress_ = computing_.empty() ? 0 : progress_;
  computing_.push_back({progress_ + request.cpu_s, request});
  std::ranges::push_heap(computing_, std::greater{});
}

void PodQueue::answer(const Request& request) {
  meter_->answer(request, clock_);
  last_answer_ = clock_;
  if (!waiting_.empty()) {
    start(waiting_.front());
    waiting_.pop_front();
  }
}

void PodQueue::handle_due() {
  run_to(due_);
  if (!in_io_.empty() && in_io_.front().done <= clock_) {
    const Request request = in_io_.front().request;
    in_io_.pop_front();
    answer(request);
    return;
  }
  std::ranges::pop_heap(computing_, std::greater{});
  const Request request = computing_.back().request;
  computing_.pop_back();
  if (io_wait_s_ > 0) {
    in_io_.push_back({clock_ + io_wait_s_, request});
  } else {
    answer(request);
  }
}

void PodQueue::grant(double cores) {
  cores_ = cores;
  cores_each_ = 0;
  due_ = in_io_.empty() ? never : in_io_.front().done;
  if (!computing_.empty()) {
    cores_each_ = computing_.size() == 1 ? cores : cores / static_cast<double>(computing_.size());
    due_ =
        std::min(due_, clock_ + std::max(0.0, computing_.front().done - progress_) / cores_each_);
  }
}

void PodQueue::hand_over(std::vector<Request>& requests) {
  for (Timed& running : computing_) {
    running.request.cpu_s = std::max(0.0, running.done - progress_);
    requests.push_back(running.request);
  }
  requests.insert(requests.end(), waiting_.begin(), waiting_.end());
  computing_.clear();
  waiting_.clear();
}

void PodQueue::take_back(std::span<const Request> requests, Seconds now, const Progress& made) {
  clock_ = now;
  cpu_s_ += made.cpu_s;
  last_answer_ = std::max(last_answer_, made.last_answer);
  if (!requests.empty()) {
    start(requests.front());
    waiting_.assign(requests.begin() + 1, requests.end());
  }
  grant(to_cores(wanted_cpu()));
}

void PodQueue::handle_all_due(Seconds until) {
  while (due_ <= until) {
    handle_due();
    grant(to_cores(wanted_cpu()));
  }
}

void PodQueue::serve(std::span<const Request> arrivals, Seconds until) {
  if (slots_ == 1 && !arrivals.empty()) {
    serve_one_at_a_time(arrivals, until);
  } else {
    serve_by_events(arrivals, until);
  }
}

void PodQueue::serve_by_events(std::span<const Request> arrivals, Seconds until) {
  for (const Request& request : arrivals) {
    handle_all_due(request.arrival);
    admit(request);
    grant(to_cores(wanted_cpu()));
  }
  handle_all_due(until);
  run_to(until);
}

// With one slot and a fixed speed, a request starts when it has arrived and the one before it is
// answered (Lindley's recursion). That needs no events, and is several times as fast.
void PodQueue::serve_one_at_a_time(std::span<const Request> arrivals, Seconds until) {
  const double cores = to_cores(most_cpu_);
  const double slowdown = 1 / cores;
  Seconds free_at = clock_;
  answer_times_.clear();

  // Gives the request its turn. False if that comes only after `until`.
  const auto take_turn = [&](const Request& request, Seconds cpu_s) __attribute__((always_inline)) {
    const Seconds begin = std::max(free_at, request.arrival);
    const Seconds computed = begin + cpu_s * slowdown;
    free_at = computed + io_wait_s_;
    answer_times_.push_back(free_at);
    if (free_at <= until) {
      cpu_s_ += cpu_s;
      meter_->answer(request, free_at);
      last_answer_ = free_at;
    } else if (begin > until) {
      return false;
    } else if (computed > until) {
      cpu_s_ += (until - begin) * cores;
      computing_.push_back({(computed - until) * cores, request});
    } else {
      cpu_s_ += cpu_s;
      in_io_.push_back({free_at, request});
    }
    return true;
  };

  if (!in_io_.empty()) {
    // A request is waiting for I/O in the slot. It is handled as one that needs no CPU time, and
    // that started when its wait did.
    const Timed resumed = in_io_.front();
    in_io_.pop_front();
    free_at = resumed.done - io_wait_s_;
    take_turn(resumed.request, 0);
  } else if (!computing_.empty()) {
    const Timed resumed = computing_.back();
    computing_.pop_back();
    take_turn(resumed.request, std::max(0.0, resumed.done - progress_));
  }
  while (!waiting_.empty() && free_at <= until) {
    take_turn(waiting_.front(), waiting_.front().cpu_s);
    waiting_.pop_front();
  }
  answer_times_.resize(answer_times_.size() + waiting_.size(), never);

  for (const Request& request : arrivals) {
    // The pod is full if the request `capacity_` places ahead is still in it.
    const std::size_t ahead = answer_times_.size();
    if (ahead >= capacity_ && answer_times_[ahead - capacity_] > request.arrival) {
      meter_->lose(request);
    } else if (!take_turn(request, request.cpu_s)) {
      waiting_.push_back(request);
    }
  }
  clock_ = until;
  progress_ = 0;
  grant(to_cores(wanted_cpu()));
}

}  // namespace edgewise
