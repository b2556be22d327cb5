#pragma once

#include <span>
#include <vector>

#include "model/site.h"

namespace edgewise {

// The work that each whole minute of a window must do, and how much of it the SLOs let go undone.
// Work is CPU time at speed 1. A request that arrives near the end of a minute can wait for the
// next, so it is due in neither.
class DueWork {
 public:
  // In cores, for all of the minute.
  struct Due {
    double or_late = 0;
    double or_lost = 0;  // the part of that whose timeout also ends in the minute
  };
  struct Allowance {
    Seconds late_s = 0;  // with what is lost
    Seconds lost_s = 0;
  };

  // For a lucky draw, the totals are moved by so many standard `deviations`.
  DueWork(const Site& site, const History& history, const Window& window, double deviations);

  std::size_t minutes() const { return minutes_; }
  std::span<const Due> in(std::size_t minute) const {
    return std::span(due_).subspan(minute * allowances_.size(), allowances_.size());
  }
  const std::vector<Allowance>& allowances() const { return allowances_; }  // for each tenant
  // A late request still uses its CPU, so this leaves out only what may be lost.
  Seconds least_done_s() const { return least_done_s_; }

 private:
  std::size_t minutes_;
  std::vector<Due> due_;
  std::vector<Allowance> allowances_;
  Seconds least_done_s_ = 0;
};

}  // namespace edgewise
