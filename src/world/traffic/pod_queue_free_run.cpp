// The part of PodQueue that needs no events: a run of requests that nothing hinders.

#include <functional>

#include "world/traffic/pod_queue.h"

namespace edgewise {

bool PodQueue::try_to_run_freely(const Request& next) {
  // A pod with more has no cores for them all, and it would take long to find that out.
  constexpr std::size_t most_computing = 64;
  if (is_throttled_ || !waiting_.empty() || computing_.size() > most_computing) {
    return false;
  }
  run_to(next.arrival);
  end_waits_until(clock_);
  QuotaClaim claim(clock_);
  claim.add(clock_ + next.cpu_s);
  for (const Timed& running : computing_) {
    claim.add(clock_ + (running.done - progress_));
  }
  if (held() >= slots_ || !quota_.covers(claim)) {
    return false;
  }
  for (const auto& [done, request] : computing_) {
    const Seconds computed = clock_ + std::max(0.0, done - progress_);
    free_.emplace_back(computed, computed + io_wait_of(request), request);
  }
  free_slots_ = slots_ - held();
  free_quota_s_ = std::max(quota_.surely_left_s(claim), 0.0) + next.cpu_s;
  computing_.clear();
  grant(0);
  runs_freely_ = true;
  return true;
}

// Books the CPU time and the answers up to `now`, and gives what the requests still need.
QuotaClaim PodQueue::book_free_run(Seconds now) {
  QuotaClaim claim(now);
  const Seconds charged_from = std::max(clock_, claim.period_end() - cfs_period_s);
  Seconds used_s = 0;
  Seconds charged_s = 0;
  end_waits_until(now);
  auto kept = free_.begin();
  for (const FreeRequest& free : free_) {
    const Seconds until = std::min(free.computed, now);
    used_s += until - std::min(until, std::max(free.request.arrival, clock_));
    charged_s += until - std::min(until, std::max(free.request.arrival, charged_from));
    if (free.answered <= now) {
      meter_->answer(free.request, free.answered);
      last_answer_ = std::max(last_answer_, free.answered);
    } else {
      claim.add(free.computed);
      *kept++ = free;
    }
  }
  free_.erase(kept, free_.end());
  cpu_s_ += used_s;
  quota_.enter_period(claim.period_end());
  quota_.set_left(quota_.left_s() - charged_s);
  clock_ = now;
  return claim;
}

bool PodQueue::has_room_to_run_freely(const Request& request) {
  QuotaClaim claim = book_free_run(request.arrival);
  claim.add(request.arrival + request.cpu_s);
  free_slots_ = quota_.covers(claim) ? slots_ - in_io_.size() - free_.size() : 0;
  free_quota_s_ = std::max(quota_.surely_left_s(claim), 0.0) + request.cpu_s;
  return free_slots_ > 0;
}

void PodQueue::end_free_run(Seconds now) {
  if (!std::exchange(runs_freely_, false)) {
    return;
  }
  if (now > clock_) {
    book_free_run(now);
  }
  progress_ = 0;
  for (const auto& [computed, answered, request] : free_) {
    if (computed > now) {
      computing_.push_back({computed - now, request});
      std::ranges::push_heap(computing_, std::greater{});
    } else {
      begin_wait({answered, request});
    }
  }
  free_.clear();
  grant_all();
}

}  // namespace edgewise
