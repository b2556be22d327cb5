#include "world/traffic/shared_cpu.h"

#include <algorithm>

namespace edgewise {

void SharedCpu::begin(Millicores capacity, Millicores burstable_requests,
                      std::span<PodQueue* const> pods, std::span<const Delivery> arrivals,
                      Seconds now) {
  capacity_ = capacity;
  burstable_requests_ = burstable_requests;
  pods_ = pods;
  arrivals_ = arrivals;
  busy_.clear();
  wanted_ = 0;
  for (PodQueue* pod : pods) {
    if (pod->is_active()) {
      busy_.push_back(pod);
      wanted_ += pod->wanted_cpu();
    }
  }
  due_.resize(busy_.size());
  divide(now);
}

void SharedCpu::run_until(Seconds time) {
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
      return;
    }
    if (due <= arrival) {
      const Millicores wanted_before = busy_[first]->wanted_cpu();
      busy_[first]->handle_due();
      after_event(first, wanted_before, due);
    } else {
      take(*pods_[arrivals_.front().pod_index], arrivals_.front().request);
      arrivals_ = arrivals_.subspan(1);
    }
  }
}

void SharedCpu::admit(PodQueue& pod, const Request& request) {
  take(pod, request);
  if (stale_since_ != never) {
    divide(stale_since_);
  }
}

inline void SharedCpu::take(PodQueue& pod, const Request& request) {
  std::size_t busy = busy_.size();
  if (!pod.is_active()) {
    busy_.push_back(&pod);
    due_.push_back(never);
  } else {
    busy = std::ranges::find(busy_, &pod) - busy_.begin();
  }
  const Millicores wanted_before = pod.wanted_cpu();
  pod.admit(request);
  after_event(busy, wanted_before, request.arrival);
}

inline void SharedCpu::after_event(std::size_t busy, Millicores wanted_before, Seconds now) {
  PodQueue& pod = *busy_[busy];
  const Millicores change = pod.wanted_cpu() - wanted_before;
  const bool moves_the_others = change != 0 && std::max(wanted_, wanted_ + change) > capacity_;
  wanted_ += change;
  pod.grant(change == 0 ? pod.granted_cores() : to_cores(pod.wanted_cpu()));
  due_[busy] = pod.due();
  if (!pod.is_active()) {
    busy_[busy] = busy_.back();
    due_[busy] = due_.back();
    busy_.pop_back();
    due_.pop_back();
  }
  stale_since_ = moves_the_others ? now : stale_since_;
}

void SharedCpu::divide(Seconds now) {
  stale_since_ = never;
  claims_.clear();
  for (const PodQueue* pod : busy_) {
    const double cores = to_cores(pod->wanted_cpu());
    claims_.push_back({pod->cgroup(), cores, cores});
  }
  if (wanted_ > capacity_) {
    division_.divide(to_cores(capacity_), burstable_requests_, claims_);
  }
  for (std::size_t busy = 0; busy < busy_.size(); ++busy) {
    PodQueue& pod = *busy_[busy];
    if (pod.granted_cores() != claims_[busy].granted_cores) {
      pod.run_to(now);
      pod.grant(claims_[busy].granted_cores);
    }
    due_[busy] = pod.due();
  }
}

}  // namespace edgewise
