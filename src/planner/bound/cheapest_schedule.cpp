#include "planner/bound/cheapest_schedule.h"

#include <algorithm>
#include <cstdint>
#include <numeric>

namespace edgewise {
namespace {

class ScheduleProgramme {
 public:
  ScheduleProgramme(const Relaxation& relaxation, const Budgets& prices)
      : relaxation_(&relaxation),
        boot_price_(prices.boots),
        cost_(relaxation, prices.tenants),
        joules_(relaxation.idle.size()),
        came_from_(minutes_traced * joules_.size()) {}

  PricedSchedule solve() {
    const std::size_t minutes = relaxation_->work.minutes();
    Budgets spent{.tenants = std::vector<ByAllowance>(relaxation_->work.allowances().size())};
    for (std::size_t first = 0; first < minutes; first += minutes_traced) {
      const std::size_t end = std::min(minutes, first + minutes_traced);
      for (std::size_t minute = first; minute < end; ++minute) {
        advance(minute);
      }
      trace_back(first, end, spent);
    }
    return {std::ranges::min(joules_), std::move(spent)};
  }

 private:
  // The way back is kept for a day at a time, so memory does not grow with the window. The energy
  // is still exact. What is spent is not quite, but it only steers the prices.
  static constexpr std::size_t minutes_traced = 1440;

  std::span<std::uint32_t> origins_in(std::size_t minute) {
    return std::span(came_from_).subspan(minute % minutes_traced * joules_.size(), joules_.size());
  }

  // A change costs the sum of its kinds' boots, so one sweep down and one up each kind finds all.
  void switch_servers(const Relaxation::Kind& kind, std::span<std::uint32_t> origins) {
    const auto try_step = [&](std::size_t from, std::size_t to, double joules) {
      if (joules_[from] + joules < joules_[to]) {
        joules_[to] = joules_[from] + joules;
        origins[to] = origins[from];
      }
    };
    const double cycle_joules = kind.cycle_joules + boot_price_;
    const std::size_t below_all_on = kind.stride * kind.servers.size();
    for (std::size_t first = 0; first < joules_.size(); first += below_all_on + kind.stride) {
      for (std::size_t state = first + below_all_on; state-- > first;) {
        try_step(state + kind.stride, state, 0);
      }
      for (std::size_t state = first; state < first + below_all_on; ++state) {
        try_step(state, state + kind.stride, cycle_joules);
      }
    }
  }

  void advance(std::size_t minute) {
    const std::span<std::uint32_t> origins = origins_in(minute);
    std::iota(origins.begin(), origins.end(), 0);
    for (const Relaxation::Kind& kind : relaxation_->kinds) {
      switch_servers(kind, origins);
    }
    cost_.enter(minute);
    for (std::size_t state = 0; state < joules_.size(); ++state) {
      joules_[state] += cost_.in_state(state) * minute_s;
    }
  }

  void trace_back(std::size_t first, std::size_t end, Budgets& spent) {
    std::size_t state = std::ranges::min_element(joules_) - joules_.begin();
    for (std::size_t minute = end; minute-- > first;) {
      cost_.enter(minute);
      cost_.add_misses(state, spent.tenants);
      const std::size_t before = origins_in(minute)[state];
      for (const Relaxation::Kind& kind : relaxation_->kinds) {
        const std::size_t on = kind.count_in(state);
        spent.boots += static_cast<double>(on - std::min(on, kind.count_in(before)));
      }
      state = before;
    }
  }

  const Relaxation* relaxation_;
  double boot_price_;
  MinuteCost cost_;
  std::vector<double> joules_;  // the least up to now, for ending in each state
  std::vector<std::uint32_t> came_from_;
};

}  // namespace

PricedSchedule cheapest_schedule(const Relaxation& relaxation, const Budgets& prices) {
  return ScheduleProgramme(relaxation, prices).solve();
}

}  // namespace edgewise
