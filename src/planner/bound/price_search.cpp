#include "planner/bound/price_search.h"

#include <algorithm>
#include <cmath>

#include "planner/bound/cheapest_schedule.h"

namespace edgewise {
namespace {

// Useful prices span many orders of magnitude, and may be zero. So a price moves by a factor once
// it is well above its unit.
class AllowancePrice {
 public:
  AllowancePrice(double allowed, double unit) : allowed_(allowed), unit_(unit) {}

  double value() const { return unit_ * std::expm1(level_); }
  double worth() const { return value() * allowed_; }

  // A step along the subgradient. Returns whether the price has moved.
  bool follow(double spent, double step) {
    // A schedule leaves all its misses to whichever tenant is cheapest just then. So a price must
    // rise further in such a round than it falls in the others, but not without limit.
    constexpr double most_times_allowed = 4;
    const double if_none_allowed = spent > 0 ? most_times_allowed : 1;
    const double times_allowed =
        allowed_ > 0 ? std::min(spent / allowed_, most_times_allowed) : if_none_allowed;
    const double before = value();
    level_ = std::max(0.0, level_ + step * (times_allowed - 1));
    return value() != before;
  }

 private:
  double allowed_;
  double unit_;
  double level_ = 0;
};

}  // namespace

double least_schedule_joules(const Relaxation& relaxation) {
  constexpr int rounds = 30;
  constexpr double last_step = 0.03;  // from 1
  constexpr Watts unit_per_core = 1;
  constexpr double unit_joules_per_boot = 1000;

  std::vector<AllowancePrice> late;
  std::vector<AllowancePrice> lost;
  for (const auto& [late_s, lost_s] : relaxation.work.allowances()) {
    late.emplace_back(late_s, unit_per_core);
    // A lost request is also late, so an allowance for loss that is no smaller needs no price.
    constexpr double rounding = 1e-9;
    lost.emplace_back(lost_s, lost_s < late_s * (1 - rounding) ? unit_per_core : 0);
  }
  AllowancePrice boots(relaxation.most_boots, unit_joules_per_boot);

  double best = 0;
  bool has_moved = true;
  for (int round = 0; round < rounds && has_moved; ++round) {
    Budgets prices{.boots = boots.value()};
    double worth = boots.worth();
    for (std::size_t tenant = 0; tenant < late.size(); ++tenant) {
      prices.tenants.push_back({late[tenant].value(), lost[tenant].value()});
      worth += late[tenant].worth() + lost[tenant].worth();
    }
    const auto [joules, spent] = cheapest_schedule(relaxation, prices);
    best = std::max(best, joules - worth);

    const double step = std::pow(last_step, round / (rounds - 1.0));
    has_moved = boots.follow(spent.boots, step);
    for (std::size_t tenant = 0; tenant < late.size(); ++tenant) {
      has_moved |= late[tenant].follow(spent.tenants[tenant].late, step);
      has_moved |= lost[tenant].follow(spent.tenants[tenant].lost, step);
    }
  }
  return best;
}

}  // namespace edgewise
