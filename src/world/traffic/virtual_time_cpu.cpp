#include "world/traffic/virtual_time_cpu.h"

#include <algorithm>
#include <functional>

namespace edgewise {

void VirtualTimeCpu::form_classes(std::span<PodQueue* const> pods) {
  const auto class_of = [&](const PodQueue& pod) {
    return std::ranges::find(classes_, pod.cgroup().weight, &PodClass::weight);
  };
  classes_.clear();
  for (const PodQueue* pod : pods) {
    if (class_of(*pod) == classes_.end()) {
      classes_.push_back({.weight = pod->cgroup().weight});
      classes_.back().running.reserve(pods.size() + 1);
      classes_.back().running.push_back({never, 0});
    }
  }
  std::ranges::sort(classes_, std::greater{}, &PodClass::weight);
  states_.clear();
  for (const PodQueue* pod : pods) {
    states_.push_back({.meter = &pod->meter(),
                       .pod_class = &*class_of(*pod),
                       .room = static_cast<std::uint32_t>(pod->capacity())});
  }
}

// A pod whose share is more than a core gets one, which raises the others' shares.
inline void VirtualTimeCpu::divide() {
  double cores_left = cores_;
  double weight_left = busy_weight_;
  auto pod_class = classes_.begin();
  for (; pod_class != classes_.end() &&
         (busy_ <= cores_ || weight_left <= cores_left * pod_class->weight);
       ++pod_class) {
    pod_class->cores = 1;
    pod_class->slowdown = 1;
    cores_left -= pod_class->busy();
    weight_left -= pod_class->busy() * pod_class->weight;
  }
  if (pod_class == classes_.end()) {
    return;
  }
  const double cores_a_weight = cores_left / weight_left;
  const double weight_a_core = weight_left / cores_left;
  for (; pod_class != classes_.end(); ++pod_class) {
    pod_class->cores = cores_a_weight * pod_class->weight;
    pod_class->slowdown = weight_a_core * pod_class->per_weight;
  }
}

inline void VirtualTimeCpu::count_busy(const PodClass& pod_class, int change) {
  const bool was_short = busy_ > cores_;
  busy_ += change;
  busy_weight_ += change * pod_class.weight;
  if (was_short || busy_ > cores_) {
    divide();
  }
}

inline void VirtualTimeCpu::run_to(Seconds time) {
  for (PodClass& pod_class : classes_) {
    pod_class.given += (time - now_) * pod_class.cores;
  }
  now_ = time;
}

inline void VirtualTimeCpu::enqueue(PodClass& pod_class, std::uint32_t pod) {
  const Running started{std::min(states_[pod].done, states_[pod].quota_spent), pod};
  pod_class.running.push_back(started);
  Running* place = &pod_class.running.back();
  for (; place[-1].stops < started.stops; --place) {
    *place = place[-1];
  }
  *place = started;
}

inline void VirtualTimeCpu::wake(std::uint32_t pod, Seconds cpu_s) {
  PodState& state = states_[pod];
  PodClass& pod_class = *state.pod_class;
  state.progress.quota.enter_period(period_end_);
  state.done = pod_class.given + cpu_s;
  state.quota_spent = pod_class.given + std::max(0.0, state.progress.quota.left_s());
  enqueue(pod_class, pod);
}

inline void VirtualTimeCpu::admit(std::uint32_t job) {
  const std::uint32_t pod = jobs_[job].pod_index;
  PodState& state = states_[pod];
  if (state.held == state.room) {
    state.meter->lose(jobs_[job].request);
    return;
  }
  if (state.held++ == 0) {
    state.first_job = job;
    wake(pod, jobs_[job].request.cpu_s);
    count_busy(*state.pod_class, +1);
  } else {
    jobs_[state.last_job].next = job;
  }
  state.last_job = job;
}

inline void VirtualTimeCpu::stop_first(PodClass& pod_class) {
  const auto [stops, pod] = pod_class.running.back();
  pod_class.running.pop_back();
  PodState& state = states_[pod];
  if (stops < state.done) {
    throttled_.push_back({pod, state.done - stops});
  } else {
    const Delivery& job = jobs_[state.first_job];
    state.meter->answer(job.request, now_);
    state.progress.cpu_s += job.request.cpu_s;
    state.progress.last_answer = now_;
    if (--state.held > 0) {
      state.first_job = job.next;
      state.done += jobs_[job.next].request.cpu_s;
      enqueue(pod_class, pod);
      return;
    }
  }
  state.progress.quota.set_left(state.quota_spent - stops);
  count_busy(pod_class, -1);
}

// A pod that is idle is refilled when it next wakes, so an idle server skips to its next arrival.
inline void VirtualTimeCpu::begin_period(Seconds next_arrival) {
  period_end_ = end_of_cfs_period(busy_ == 0 && throttled_.empty() ? next_arrival : now_);
  for (PodClass& pod_class : classes_) {
    std::vector<Running>& running = pod_class.running;
    for (std::size_t at = 1; at < running.size(); ++at) {
      const std::uint32_t pod = running[at].pod;
      PodState& state = states_[pod];
      state.progress.quota.set_left(state.quota_spent - pod_class.given);
      state.progress.quota.enter_period(period_end_);
      state.quota_spent = pod_class.given + state.progress.quota.left_s();
      const Running refilled{std::min(state.done, state.quota_spent), pod};
      std::size_t place = at;
      for (; running[place - 1].stops < refilled.stops; --place) {
        running[place] = running[place - 1];
      }
      running[place] = refilled;
    }
  }
  // One division will do for all that wake.
  for (const auto& [pod, cpu_s] : throttled_) {
    wake(pod, cpu_s);
    ++busy_;
    busy_weight_ += states_[pod].pod_class->weight;
  }
  if (busy_ > cores_) {
    divide();
  }
  throttled_.clear();
}

void VirtualTimeCpu::take_over(std::span<PodQueue* const> pods, std::vector<Delivery>& jobs) {
  const std::size_t arrivals = jobs.size();
  for (std::uint32_t pod = 0; pod < pods.size(); ++pod) {
    held_.clear();
    states_[pod].progress = pods[pod]->hand_over(held_);
    for (const Request& request : held_) {
      jobs.push_back({request, pod});
    }
  }
  jobs_ = jobs;
  busy_ = 0;
  busy_weight_ = 0;
  period_end_ = end_of_cfs_period(now_);
  divide();
  for (std::size_t job = arrivals; job < jobs.size(); ++job) {
    admit(job);
  }
}

// Its first request still needs `cpu_s`.
void VirtualTimeCpu::hand_back_busy(PodQueue& queue, PodState& pod, Seconds cpu_s) {
  held_.clear();
  for (std::uint32_t job = pod.first_job; held_.size() < pod.held; job = jobs_[job].next) {
    held_.push_back(jobs_[job].request);
  }
  pod.progress.cpu_s += std::exchange(held_.front().cpu_s, cpu_s) - cpu_s;
  queue.take_back(held_, now_, pod.progress);
}

void VirtualTimeCpu::hand_back(std::span<PodQueue* const> pods) {
  for (std::size_t pod = 0; pod < pods.size(); ++pod) {
    if (states_[pod].held == 0) {
      pods[pod]->take_back({}, now_, states_[pod].progress);
    }
  }
  for (const PodClass& pod_class : classes_) {
    for (const Running& running : std::span(pod_class.running).subspan(1)) {
      PodState& state = states_[running.pod];
      state.progress.quota.set_left(state.quota_spent - pod_class.given);
      hand_back_busy(*pods[running.pod], state, std::max(0.0, state.done - pod_class.given));
    }
  }
  for (const auto& [pod, cpu_s] : throttled_) {
    hand_back_busy(*pods[pod], states_[pod], cpu_s);
  }
  throttled_.clear();
}

void VirtualTimeCpu::serve(Millicores capacity, std::span<PodQueue* const> pods,
                           std::vector<Delivery>& arrivals, Seconds from, Seconds until) {
  cores_ = to_cores(capacity);
  now_ = from;
  const std::size_t count = arrivals.size();
  form_classes(pods);
  take_over(pods, arrivals);

  for (std::uint32_t job = 0; job <= count;) {
    PodClass* first = nullptr;
    Seconds wait_s = never;
    for (PodClass& pod_class : classes_) {
      const Seconds its_wait_s =
          (pod_class.running.back().stops - pod_class.given) * pod_class.slowdown;
      first = its_wait_s < wait_s ? &pod_class : first;
      wait_s = std::min(wait_s, its_wait_s);
    }
    const Seconds arrival = job < count ? jobs_[job].request.arrival : until;
    if (now_ + wait_s <= std::min(arrival, period_end_)) {
      run_to(now_ + wait_s);
      stop_first(*first);
    } else if (period_end_ <= arrival) {
      run_to(period_end_);
      begin_period(arrival);
    } else {
      run_to(arrival);
      if (job < count) {
        admit(job);
      }
      ++job;
    }
  }
  hand_back(pods);
}

}  // namespace edgewise
