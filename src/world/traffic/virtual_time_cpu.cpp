#include "world/traffic/virtual_time_cpu.h"

#include <algorithm>

namespace edgewise {

void VirtualTimeCpu::form_classes(std::span<PodQueue* const> pods) {
  const auto lane_of = [&](const PodQueue& pod) {
    return std::ranges::find_if(classes_, [&](const PodClass& pod_class) {
      return pod_class.request == pod.cpu_request() && pod_class.most_cpu == pod.most_cpu();
    });
  };
  classes_.clear();
  for (const PodQueue* pod : pods) {
    if (lane_of(*pod) == classes_.end()) {
      classes_.push_back({.request = pod->cpu_request(), .most_cpu = pod->most_cpu()});
      classes_.back().running.reserve(pods.size() + 1);
      classes_.back().running.push_back({never, 0});
    }
  }
  std::ranges::sort(classes_, [](const PodClass& left, const PodClass& right) {
    return left.most_cpu * right.request < right.most_cpu * left.request;
  });
  states_.clear();
  for (const PodQueue* pod : pods) {
    states_.push_back({.meter = &pod->meter(),
                       .pod_class = &*lane_of(*pod),
                       .room = static_cast<std::uint32_t>(pod->capacity())});
  }
}

// A pod that wants no more than its share gets what it wants, which raises the others' shares.
inline void VirtualTimeCpu::divide() {
  double cores_left = cores_;
  double weight_left = busy_weight_;
  auto pod_class = classes_.begin();
  for (; pod_class != classes_.end() &&
         (wanted_ <= capacity_ ||
          pod_class->most_cores * weight_left <= cores_left * pod_class->weight);
       ++pod_class) {
    pod_class->cores = pod_class->most_cores;
    pod_class->slowdown = pod_class->least_slowdown;
    cores_left -= pod_class->busy() * pod_class->cores;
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
  const bool was_short = wanted_ > capacity_;
  wanted_ += change * pod_class.most_cpu;
  busy_weight_ += change * pod_class.weight;
  if (was_short || wanted_ > capacity_) {
    divide();
  }
}

inline void VirtualTimeCpu::run_to(Seconds time) {
  for (PodClass& pod_class : classes_) {
    pod_class.given += (time - now_) * pod_class.cores;
  }
  now_ = time;
}

inline void VirtualTimeCpu::start(PodClass& pod_class, std::uint32_t job) {
  const Running started{pod_class.given + jobs_[job].request.cpu_s, job};
  pod_class.running.push_back(started);
  Running* place = &pod_class.running.back();
  for (; place[-1].done < started.done; --place) {
    *place = place[-1];
  }
  *place = started;
}

inline void VirtualTimeCpu::admit(std::uint32_t job) {
  PodState& pod_index = states_[jobs_[job].pod_index];
  if (pod_index.held == pod_index.room) {
    pod_index.meter->lose(jobs_[job].request);
    return;
  }
  if (pod_index.held++ == 0) {
    start(*pod_index.pod_class, job);
    count_busy(*pod_index.pod_class, +1);
  } else {
    jobs_[pod_index.last_job].next = job;
  }
  pod_index.last_job = job;
}

inline void VirtualTimeCpu::finish_first(PodClass& pod_class) {
  const Delivery& job = jobs_[pod_class.running.back().job];
  pod_class.running.pop_back();
  PodState& pod_index = states_[job.pod_index];
  pod_index.meter->answer(job.request, now_);
  pod_index.progress.cpu_s += job.request.cpu_s;
  pod_index.progress.last_answer = now_;
  if (--pod_index.held > 0) {
    start(pod_class, job.next);
  } else {
    count_busy(pod_class, -1);
  }
}

void VirtualTimeCpu::take_over(std::span<PodQueue* const> pods, std::vector<Delivery>& jobs) {
  const std::size_t arrivals = jobs.size();
  for (std::uint32_t pod_index = 0; pod_index < pods.size(); ++pod_index) {
    held_.clear();
    pods[pod_index]->hand_over(held_);
    for (const Request& request : held_) {
      jobs.push_back({request, pod_index});
    }
  }
  jobs_ = jobs;
  wanted_ = 0;
  busy_weight_ = 0;
  divide();
  for (std::size_t job = arrivals; job < jobs.size(); ++job) {
    admit(job);
  }
}

void VirtualTimeCpu::hand_back(std::span<PodQueue* const> pods) {
  for (std::size_t pod_index = 0; pod_index < pods.size(); ++pod_index) {
    if (states_[pod_index].held == 0) {
      pods[pod_index]->take_back({}, now_, states_[pod_index].progress);
    }
  }
  for (const PodClass& pod_class : classes_) {
    for (const Running& running : std::span(pod_class.running).subspan(1)) {
      const std::uint32_t place = jobs_[running.job].pod_index;
      PodState& pod_index = states_[place];
      held_.clear();
      for (std::uint32_t job = running.job; held_.size() < pod_index.held; job = jobs_[job].next) {
        held_.push_back(jobs_[job].request);
      }
      const Seconds left_s = std::max(0.0, running.done - pod_class.given);
      pod_index.progress.cpu_s += std::exchange(held_.front().cpu_s, left_s) - left_s;
      pods[place]->take_back(held_, now_, pod_index.progress);
    }
  }
}

void VirtualTimeCpu::serve(Millicores capacity, std::span<PodQueue* const> pods,
                           std::vector<Delivery>& arrivals, Seconds from, Seconds until) {
  capacity_ = capacity;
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
          (pod_class.running.back().done - pod_class.given) * pod_class.slowdown;
      first = its_wait_s < wait_s ? &pod_class : first;
      wait_s = std::min(wait_s, its_wait_s);
    }
    const Seconds arrival = job < count ? jobs_[job].request.arrival : until;
    if (now_ + wait_s <= arrival) {
      run_to(now_ + wait_s);
      finish_first(*first);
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
