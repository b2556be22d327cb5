#include "world/traffic/pod_queue.h"

#include <bit>
#include <boost/random/normal_distribution.hpp>
#include <cmath>
#include <functional>

#include "model/scheduling/capacity.h"
#include "world/random.h"

namespace edgewise {

PodQueue::PodQueue(const Tenant& tenant, RequestMeter& meter, Seconds now)
    : meter_(&meter),
      slots_(std::min(tenant.service.concurrency, tenant.service.queue)),
      capacity_(tenant.service.queue),
      io_wait_s_(tenant.service.io_wait_s),
      io_sigma_(lognormal_with(1, tenant.service.io_cv).sigma),
      cgroup_(cgroup_of(tenant.pod)),
      quota_(cfs_quota_s(tenant)),
      clock_(now) {}

// The time of its arrival is a request's key, so every policy meets the same waits, and a request
// need not carry its own.
Seconds PodQueue::draw_io_wait(const Request& request) const {
  RandomStream stream(std::bit_cast<std::uint64_t>(request.arrival), 0, Purpose::io_wait);
  const double normal = boost::random::normal_distribution<>()(stream);
  return io_wait_s_ * std::exp(io_sigma_ * (normal - io_sigma_ / 2));
}

void PodQueue::end_waits_until(Seconds time) {
  if (is_throttled_ || !waiting_.empty()) {
    return;
  }
  for (; !in_io_.empty() && in_io_.front().done <= time; in_io_.pop_front()) {
    const Seconds answered = std::max(in_io_.front().done, refilled_at_);
    meter_->answer(in_io_.front().request, answered);
    last_answer_ = std::max(last_answer_, answered);
  }
}

void PodQueue::run_to(Seconds time) {
  const Seconds elapsed = time - clock_;
  progress_ += elapsed * cores_each_;
  cpu_s_ += elapsed * cores_;
  if (quota_.can_run_out()) {
    quota_.spend(clock_, time, cores_);
  }
  clock_ = time;
}

void PodQueue::admit(const Request& request) {
  run_to(request.arrival);
  if (computing_.size() + in_io_.size() >= slots_) {
    end_waits_until(clock_);
  }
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
  const Seconds period_end = quota_.period_end();
  run_to(due_);
  switch (next_event_) {
    case Event::computed:
      end_computing();
      break;
    case Event::io_done: {
      const Request request = in_io_.front().request;
      in_io_.pop_front();
      answer(request);
      break;
    }
    case Event::throttled:
      end_waits_until(clock_);
      // By rounding, it may have been refilled in the very instant in which it ran out.
      is_throttled_ = quota_.period_end() == period_end;
      refilled_at_ = is_throttled_ ? period_end : refilled_at_;
      break;
    case Event::new_period:
      is_throttled_ = false;
      break;
  }
}

void PodQueue::end_computing() {
  std::ranges::pop_heap(computing_, std::greater{});
  const Request request = computing_.back().request;
  computing_.pop_back();
  if (io_wait_s_ > 0) {
    begin_wait({clock_ + io_wait_of(request), request});
  } else {
    answer(request);
  }
}

void PodQueue::begin_wait(const Timed& waiting) {
  if (in_io_.empty() || in_io_.back().done <= waiting.done) {
    in_io_.push_back(waiting);
  } else {
    in_io_.insert(std::ranges::upper_bound(in_io_, waiting.done, {}, &Timed::done), waiting);
  }
}

void PodQueue::grant(double cores) {
  Seconds due = never;
  Event next = Event::computed;
  const auto expect = [&](Event event, Seconds time) {
    next = time < due ? event : next;
    due = std::min(due, time);
  };
  cores_ = cores;
  cores_each_ = 0;
  if (is_throttled_) {
    expect(Event::new_period, refilled_at_);  // even an answer must wait until then
  } else {
    if (!waiting_.empty() && !in_io_.empty()) {
      expect(Event::io_done, std::max(clock_, in_io_.front().done));
    }
    if (!computing_.empty()) {
      // The time until it is due is needed first, so that waits for only one division.
      const auto count = static_cast<double>(std::ssize(computing_));
      const double slowdown = count / cores;
      cores_each_ = cores / count;
      expect(Event::computed,
             clock_ + std::max(0.0, computing_.front().done - progress_) * slowdown);
      if (quota_.can_run_out()) {
        expect(Event::throttled, quota_.runs_out_at(clock_, cores));
        expect(Event::new_period, quota_.lasts_until(cores));
      }
    }
  }
  due_ = due;
  next_event_ = next;
}

void PodQueue::lose_all() {
  for (const Timed& running : computing_) {
    meter_->lose(running.request);
  }
  for (const Timed& running : in_io_) {
    meter_->lose(running.request);
  }
  for (const Request& request : waiting_) {
    meter_->lose(request);
  }
  computing_.clear();
  in_io_.clear();
  waiting_.clear();
  is_throttled_ = false;
  grant(0);
}

PodQueue::Progress PodQueue::hand_over(std::vector<Request>& requests) {
  for (Timed& running : computing_) {
    running.request.cpu_s = std::max(0.0, running.done - progress_);
    requests.push_back(running.request);
  }
  requests.insert(requests.end(), waiting_.begin(), waiting_.end());
  computing_.clear();
  waiting_.clear();
  is_throttled_ = false;
  return {.quota = quota_};
}

void PodQueue::take_back(std::span<const Request> requests, Seconds now, const Progress& made) {
  clock_ = now;
  cpu_s_ += made.cpu_s;
  last_answer_ = std::max(last_answer_, made.last_answer);
  quota_ = made.quota;
  quota_.enter_period(end_of_cfs_period(now));
  if (!requests.empty()) {
    start(requests.front());
    waiting_.assign(requests.begin() + 1, requests.end());
  }
  grant_all();
}

void PodQueue::handle_all_due(Seconds until) {
  while (due_ <= until) {
    handle_due();
    grant_all();
  }
}

void PodQueue::serve(std::span<const Request> arrivals, Seconds until) {
  if (slots_ == 1 && !arrivals.empty()) {
    serve_one_at_a_time(arrivals, until);
    return;
  }
  for (const Request& request : arrivals) {
    handle_all_due(request.arrival);
    if ((runs_freely_ || try_to_run_freely(request)) && try_to_admit_freely(request)) {
      continue;
    }
    end_free_run(request.arrival);
    admit(request);
    grant_all();
  }
  end_free_run(until);
  serve_by_events({}, until);
}

void PodQueue::serve_by_events(std::span<const Request> arrivals, Seconds until) {
  for (const Request& request : arrivals) {
    handle_all_due(request.arrival);
    admit(request);
    grant_all();
  }
  handle_all_due(until);
  run_to(until);
  end_waits_until(until);
}

// With one slot and a core to itself, a request starts when it has arrived and the one before it is
// answered (Lindley's recursion). That needs no events, and is several times as fast.
void PodQueue::serve_one_at_a_time(std::span<const Request> arrivals, Seconds until) {
  Seconds free_at = clock_;
  answer_times_.clear();
  is_throttled_ = false;

  // Gives the request its turn. False if that comes only after `until`. One that is not answered by
  // then is only started, and goes on by events.
  const auto take_turn = [&](const Request& request, Seconds cpu_s) __attribute__((always_inline)) {
    const Seconds begin = std::max(free_at, request.arrival);
    CpuQuota after = quota_;
    free_at =
        (after.can_run_out() ? after.run_alone(begin, cpu_s) : begin + cpu_s) + io_wait_of(request);
    answer_times_.push_back(free_at);
    if (free_at <= until) {
      quota_ = after;
      cpu_s_ += cpu_s;
      meter_->answer(request, free_at);
      last_answer_ = free_at;
    } else if (begin > until) {
      return false;
    } else {
      clock_ = begin;
      computing_.push_back({cpu_s, request});
    }
    return true;
  };

  if (!in_io_.empty()) {
    free_at = in_io_.front().done;
    answer_times_.push_back(free_at);
    if (free_at <= until) {
      meter_->answer(in_io_.front().request, free_at);
      last_answer_ = free_at;
      in_io_.pop_front();
    }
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
  clock_ = computing_.empty() ? until : clock_;
  progress_ = 0;
  quota_.enter_period(end_of_cfs_period(clock_));
  grant_all();
  serve_by_events({}, until);
}

}  // namespace edgewise
