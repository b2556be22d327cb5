#pragma once

#include <algorithm>
#include <cstdint>

#include "model/cgroups.h"

namespace edgewise {

// Periods are counted from time zero, so a server's pods are all refilled at once. That is so up to
// Linux 6.3, and it is the harder case for a crowded server.
inline Seconds end_of_cfs_period(Seconds time) {
  constexpr double rounding = 1e-6;  // a time on a boundary is in the period that it begins
  const auto period = static_cast<std::int64_t>(time * (1 / cfs_period_s) + rounding);
  return static_cast<double>(period + 1) * cfs_period_s;
}

// The CPU time that some requests will take from now on, if each has a core.
class QuotaClaim {
 public:
  explicit QuotaClaim(Seconds now) : now_(now), period_end_(end_of_cfs_period(now)) {}

  void add(Seconds computed) {
    const Seconds until = std::max(computed, now_);
    const Seconds in_this_period = std::min(until, period_end_);
    in_all_s_ += until - now_;
    in_this_period_s_ += in_this_period - now_;
    in_next_period_s_ += std::min(until - in_this_period, cfs_period_s);
  }

  Seconds period_end() const { return period_end_; }
  Seconds in_all_s() const { return in_all_s_; }
  Seconds in_this_period_s() const { return in_this_period_s_; }
  Seconds in_next_period_s() const { return in_next_period_s_; }  // no later one has more

 private:
  Seconds now_;
  Seconds period_end_;
  Seconds in_all_s_ = 0;
  Seconds in_this_period_s_ = 0;
  Seconds in_next_period_s_ = 0;
};

// What is left of a pod's CPU limit in the present period, with the overrun that it may take on
// credit. Once that is spent, the pod is throttled: it does nothing until the next period begins.
class CpuQuota {
 public:
  explicit CpuQuota(Seconds per_period_s) : per_period_s_(per_period_s) {}

  bool can_run_out() const { return per_period_s_ != never; }
  Seconds period_end() const { return period_end_; }
  Seconds left_s() const { return left_s_; }
  void set_left(Seconds left_s) { left_s_ = left_s; }

  // Refills it, unless it is in that period already. In the periods between it has used `cores`.
  void enter_period(Seconds period_end, double cores = 0) {
    if (period_end <= period_end_) {
      return;
    }
    const Seconds between_s = period_end - cfs_period_s - period_end_;
    const Seconds unused_s =
        between_s < cfs_period_s / 2 ? 0 : between_s * (per_period_s_ / cfs_period_s - cores);
    left_s_ = per_period_s_ + std::min(std::min(left_s_, cfs_overrun_s) + unused_s, cfs_overrun_s);
    period_end_ = period_end;
  }

  // The pod has used `cores` all the time, and has not run out.
  void spend(Seconds from, Seconds to, double cores) {
    if (to >= period_end_) {
      left_s_ -= std::max(0.0, period_end_ - from) * cores;
      enter_period(end_of_cfs_period(to), cores);
      from = std::max(from, period_end_ - cfs_period_s);
    }
    left_s_ -= (to - from) * cores;
  }

  // When it runs out in this period, if it does. `now` is the time last spent to.
  Seconds runs_out_at(Seconds now, double cores) const {
    return left_s_ < (period_end_ - now) * cores ? now + std::max(0.0, left_s_) / cores : never;
  }
  // The earliest time in a later period at which it might.
  Seconds lasts_until(double cores) const {
    return per_period_s_ < cfs_period_s * cores ? period_end_ + per_period_s_ / cores : never;
  }

  // The overrun does not count, so that each period is refilled in full.
  bool covers(const QuotaClaim& claim) const {
    return !can_run_out() || (claim.in_this_period_s() <= left_s_ - cfs_overrun_s &&
                              claim.in_next_period_s() <= per_period_s_);
  }
  // What it covers beyond the claim, whenever further requests come.
  Seconds surely_left_s(const QuotaClaim& claim) const {
    return can_run_out() ? left_s_ - cfs_overrun_s - claim.in_all_s() : never;
  }

  // Runs one request alone on a whole core, and gives the time at which it has had its CPU time.
  Seconds run_alone(Seconds begin, Seconds cpu_s) {
    enter_period(end_of_cfs_period(begin));
    while (true) {
      const Seconds room_s = std::min(left_s_, period_end_ - begin);
      left_s_ -= std::min(cpu_s, room_s);
      if (cpu_s <= room_s) {
        return begin + cpu_s;
      }
      cpu_s -= room_s;
      begin = period_end_;
      enter_period(end_of_cfs_period(begin));
    }
  }

 private:
  Seconds per_period_s_;
  Seconds left_s_ = cfs_overrun_s;
  Seconds period_end_ = 0;
};

}  // namespace edgewise
