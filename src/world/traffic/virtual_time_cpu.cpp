#include "world/traffic/virtual_time_cpu.h"

#include <algorithm>

namespace edgewise {

void LaneCpu::form_lanes(std::span<PodQueue* const> pods) {
  const auto lane_of = [&](const PodQueue& pod) {
    return std::ranges::find_if(lanes_, [&](const Lane& lane) {
      return lane.request == pod.cpu_request() && lane.most_cpu == pod.most_cpu();
    });
  };
  lanes_.clear();
  for (const PodQueue* pod : pods) {
    if (lane_of(*pod) == lanes_.end()) {
      lanes_.push_back({.request = pod->cpu_request(), .most_cpu = pod->most_cpu()});
      lanes_.back().running.reserve(pods.size() + 1);
      lanes_.back().running.push_back({never, 0});
    }
  }
  std::ranges::sort(lanes_, [](const Lane& left, const Lane& right) {
    return left.most_cpu * right.request < right.most_cpu * left.request;
  });
  seats_.clear();
  for (const PodQueue* pod : pods) {
    seats_.push_back({.ledger = &pod->ledger(),
                      .lane = &*lane_of(*pod),
                      .room = static_cast<std::uint32_t>(pod->capacity())});
  }
}

// A pod that wants no more than its share gets what it wants, which raises the others' shares.
inline void LaneCpu::divide() {
  double cores_left = cores_;
  double weight_left = busy_weight_;
  auto lane = lanes_.begin();
  for (; lane != lanes_.end() &&
         (wanted_ <= capacity_ || lane->most_cores * weight_left <= cores_left * lane->weight);
       ++lane) {
    lane->cores = lane->most_cores;
    lane->slowdown = lane->least_slowdown;
    cores_left -= lane->busy() * lane->cores;
    weight_left -= lane->busy() * lane->weight;
  }
  if (lane == lanes_.end()) {
    return;
  }
  const double cores_a_weight = cores_left / weight_left;
  const double weight_a_core = weight_left / cores_left;
  for (; lane != lanes_.end(); ++lane) {
    lane->cores = cores_a_weight * lane->weight;
    lane->slowdown = weight_a_core * lane->per_weight;
  }
}

inline void LaneCpu::count_busy(const Lane& lane, int change) {
  const bool was_short = wanted_ > capacity_;
  wanted_ += change * lane.most_cpu;
  busy_weight_ += change * lane.weight;
  if (was_short || wanted_ > capacity_) {
    divide();
  }
}

inline void LaneCpu::run_to(Seconds time) {
  for (Lane& lane : lanes_) {
    lane.given += (time - now_) * lane.cores;
  }
  now_ = time;
}

inline void LaneCpu::start(Lane& lane, std::uint32_t job) {
  const Running started{lane.given + jobs_[job].request.cpu_s, job};
  lane.running.push_back(started);
  Running* place = &lane.running.back();
  for (; place[-1].done < started.done; --place) {
    *place = place[-1];
  }
  *place = started;
}

inline void LaneCpu::admit(std::uint32_t job) {
  Seat& seat = seats_[jobs_[job].seat];
  if (seat.held == seat.room) {
    seat.ledger->lose(jobs_[job].request);
    return;
  }
  if (seat.held++ == 0) {
    start(*seat.lane, job);
    count_busy(*seat.lane, +1);
  } else {
    jobs_[seat.last_job].next = job;
  }
  seat.last_job = job;
}

inline void LaneCpu::finish_first(Lane& lane) {
  const Delivery& job = jobs_[lane.running.back().job];
  lane.running.pop_back();
  Seat& seat = seats_[job.seat];
  seat.ledger->answer(job.request, now_);
  seat.progress.cpu_s += job.request.cpu_s;
  seat.progress.last_answer = now_;
  if (--seat.held > 0) {
    start(lane, job.next);
  } else {
    count_busy(lane, -1);
  }
}

void LaneCpu::take_over(std::span<PodQueue* const> pods, std::vector<Delivery>& jobs) {
  const std::size_t arrivals = jobs.size();
  for (std::uint32_t seat = 0; seat < pods.size(); ++seat) {
    held_.clear();
    pods[seat]->hand_over(held_);
    for (const Request& request : held_) {
      jobs.push_back({request, seat});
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

void LaneCpu::hand_back(std::span<PodQueue* const> pods) {
  for (std::size_t seat = 0; seat < pods.size(); ++seat) {
    if (seats_[seat].held == 0) {
      pods[seat]->take_back({}, now_, seats_[seat].progress);
    }
  }
  for (const Lane& lane : lanes_) {
    for (const Running& running : std::span(lane.running).subspan(1)) {
      const std::uint32_t place = jobs_[running.job].seat;
      Seat& seat = seats_[place];
      held_.clear();
      for (std::uint32_t job = running.job; held_.size() < seat.held; job = jobs_[job].next) {
        held_.push_back(jobs_[job].request);
      }
      const Seconds left_s = std::max(0.0, running.done - lane.given);
      seat.progress.cpu_s += std::exchange(held_.front().cpu_s, left_s) - left_s;
      pods[place]->take_back(held_, now_, seat.progress);
    }
  }
}

void LaneCpu::serve(Millicores capacity, std::span<PodQueue* const> pods,
                    std::vector<Delivery>& arrivals, Seconds from, Seconds until) {
  capacity_ = capacity;
  cores_ = to_cores(capacity);
  now_ = from;
  const std::size_t count = arrivals.size();
  form_lanes(pods);
  take_over(pods, arrivals);

  for (std::uint32_t job = 0; job <= count;) {
    Lane* first = nullptr;
    Seconds wait_s = never;
    for (Lane& lane : lanes_) {
      const Seconds its_wait_s = (lane.running.back().done - lane.given) * lane.slowdown;
      first = its_wait_s < wait_s ? &lane : first;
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
