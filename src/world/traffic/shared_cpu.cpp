#include "world/traffic/shared_cpu.h"

#include <algorithm>

namespace edgewise {

void SharedCpu::begin(Millicores capacity, Millicores burstable_requests,
                      std::span<PodQueue* const> pods, std::span<const Delivery> arrivals,
                      Seconds now) {
  cores_ = to_cores(capacity);
  whole_cores_ = capacity / 1000;
  burstable_requests_ = burstable_requests;
  pods_ = pods;
  arrivals_ = arrivals;
  busy_.clear();
  wanted_ = 0;
  for (PodQueue* pod : pods) {
    if (pod->is_active()) {
      busy_.push_back(pod);
      wanted_ += pod->wanted_cores();
    }
  }
  due_.resize(busy_.size());
  divide(now);
}

void SharedCpu::run_until(Seconds time) {
  // A free run ends with this call, and does not pay for a few requests.
  constexpr std::size_t few = 8;
  const bool has_many = arrivals_.size() > few && arrivals_[few].request.arrival < time;
  while (true) {
    std::size_t first = 0;
    Seconds due = never;
    for (std::size_t busy = 0; busy < due_.size(); ++busy) {
      first = due_[busy] < due ? busy : first;
      due = std::min(due, due_[busy]);
    }
    const Seconds arrival = arrivals_.empty() ? never : arrivals_.front().request.arrival;
    // A new period wakes many pods in the same instant, and one division will do for all.
    if (std::min(due, arrival) > stale_since_) {
      divide(stale_since_);
      continue;
    }
    if (std::min(due, arrival) > time) {
      break;
    }
    if (due <= arrival) {
      const std::ptrdiff_t wanted_before = busy_[first]->wanted_cores();
      busy_[first]->handle_due();
      after_event(first, wanted_before, due);
    } else if (!has_many || stale_since_ != never || !admit_freely(due, time)) {
      take(*pods_[arrivals_.front().pod_index], arrivals_.front().request);
      arrivals_ = arrivals_.subspan(1);
    }
  }
  if (has_many) {
    std::ranges::for_each(pods_, [&](PodQueue* pod) { end_free_run(*pod, time); });
    free_cores_.clear();
  }
}

// Those that are over are sorted out only if that could matter.
inline bool SharedCpu::has_room_for(std::ptrdiff_t more, Seconds now) {
  const auto fits = [&] { return wanted_ + std::ssize(free_cores_) + more <= whole_cores_; };
  if (fits()) {
    return true;
  }
  // Which are over is up to chance, so this has no branch, as `erase_if` would.
  std::size_t kept = 0;
  for (const FreeCore core : free_cores_) {
    free_cores_[kept] = core;
    kept += core.until > now ? 1 : 0;
  }
  free_cores_.resize(kept);
  return fits();
}

bool SharedCpu::try_to_free(PodQueue& pod, const Request& next) {
  const std::ptrdiff_t wanted = pod.wanted_cores();
  const bool was_active = pod.is_active();
  if (!has_room_for(1, next.arrival) || !pod.try_to_run_freely(next)) {
    return false;
  }
  if (was_active) {
    drop_busy(std::ranges::find(busy_, &pod) - busy_.begin());
    wanted_ -= wanted;
    pod.for_each_free_request([&](Seconds until) { free_cores_.emplace_back(until, &pod); });
  }
  return true;
}

// Takes the arrivals up to either time. False if it has stopped at one that something hinders.
inline bool SharedCpu::admit_freely(Seconds next_event, Seconds until) {
  for (; !arrivals_.empty(); arrivals_ = arrivals_.subspan(1)) {
    const Request& request = arrivals_.front().request;
    if (request.arrival >= next_event || request.arrival > until) {
      break;
    }
    PodQueue& pod = *pods_[arrivals_.front().pod_index];
    if (!(pod.runs_freely() ? has_room_for(1, request.arrival) : try_to_free(pod, request)) ||
        !pod.try_to_admit_freely(request)) {
      return false;
    }
    free_cores_.emplace_back(request.arrival + request.cpu_s, &pod);
  }
  return true;
}

void SharedCpu::end_free_run(PodQueue& pod, Seconds now) {
  if (!pod.runs_freely()) {
    return;
  }
  pod.end_free_run(now);
  if (pod.is_active()) {
    busy_.push_back(&pod);
    due_.push_back(pod.due());
    wanted_ += pod.wanted_cores();
  }
}

// A pod that has no request on a core goes on running freely until its next one comes.
inline void SharedCpu::end_free_runs_if_short(Seconds now) {
  if (free_cores_.empty() || has_room_for(0, now)) {
    return;
  }
  for (const FreeCore& core : free_cores_) {
    end_free_run(*core.pod, now);
  }
  free_cores_.clear();
  stale_since_ = wanted_ > whole_cores_ ? now : stale_since_;
}

inline void SharedCpu::drop_busy(std::size_t busy) {
  busy_[busy] = busy_.back();
  due_[busy] = due_.back();
  busy_.pop_back();
  due_.pop_back();
}

void SharedCpu::admit(PodQueue& pod, const Request& request) {
  take(pod, request);
  if (stale_since_ != never) {
    divide(stale_since_);
  }
}

inline void SharedCpu::take(PodQueue& pod, const Request& request) {
  if (pod.runs_freely()) {
    end_free_run(pod, request.arrival);
    std::erase_if(free_cores_, [&](const FreeCore& core) { return core.pod == &pod; });
  }
  std::size_t busy = busy_.size();
  if (!pod.is_active()) {
    busy_.push_back(&pod);
    due_.push_back(never);
  } else {
    busy = std::ranges::find(busy_, &pod) - busy_.begin();
  }
  const std::ptrdiff_t wanted_before = pod.wanted_cores();
  pod.admit(request);
  after_event(busy, wanted_before, request.arrival);
}

inline void SharedCpu::after_event(std::size_t busy, std::ptrdiff_t wanted_before, Seconds now) {
  PodQueue& pod = *busy_[busy];
  const std::ptrdiff_t change = pod.wanted_cores() - wanted_before;
  const bool moves_the_others = change != 0 && std::max(wanted_, wanted_ + change) > whole_cores_;
  wanted_ += change;
  if (moves_the_others && wanted_before > 0 && pod.is_active()) {
    divide(now, &pod);
  } else {
    pod.grant(change == 0 ? pod.granted_cores() : static_cast<double>(pod.wanted_cores()));
    due_[busy] = pod.due();
    if (!pod.is_active()) {
      drop_busy(busy);
    }
    stale_since_ = moves_the_others ? now : stale_since_;
  }
  end_free_runs_if_short(now);
}

void SharedCpu::divide(Seconds now, const PodQueue* changed) {
  stale_since_ = never;
  claims_.resize(busy_.size());
  std::ranges::transform(busy_, claims_.begin(), [](const PodQueue* pod) {
    const auto cores = static_cast<double>(pod->wanted_cores());
    return CpuClaim{pod->cgroup(), cores, cores};
  });
  if (wanted_ > whole_cores_) {
    division_.divide(cores_, burstable_requests_, claims_);
  }
  for (std::size_t busy = 0; busy < busy_.size(); ++busy) {
    PodQueue& pod = *busy_[busy];
    if (pod.granted_cores() != claims_[busy].granted_cores || &pod == changed) {
      pod.run_to(now);
      pod.grant(claims_[busy].granted_cores);
    }
    due_[busy] = pod.due();
  }
}

}  // namespace edgewise
