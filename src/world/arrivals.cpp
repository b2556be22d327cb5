#include "world/arrivals.h"

#include <boost/random/exponential_distribution.hpp>
#include <boost/random/normal_distribution.hpp>
#include <cmath>

namespace edgewise {

Arrivals::Arrivals(const Tenant& tenant, const Demand& demand, const Window& window,
                   std::uint64_t seed, Ledger& ledger)
    : demand_(&demand),
      ledger_(&ledger),
      window_(window),
      cpu_time_(cpu_time_distribution(tenant.service)),
      key_(RandomStream::key_of(seed, tenant.name)) {
  enter(demand.interval_at(window.warm_up));
  draw_block();
}

void Arrivals::enter(std::size_t interval) {
  interval_ = interval;
  clock_ = demand_->start_of(interval);
  gaps_ = {key_, interval, Purpose::arrival};
  cpu_times_ = {key_, interval, Purpose::cpu_time};
  lots_ = {key_, interval, Purpose::routing};
}

// Drawing a few hundred at a time keeps the generators in registers and the block in the cache.
void Arrivals::draw_block() {
  constexpr std::size_t block_size = 256;
  boost::random::exponential_distribution<> exponential;
  boost::random::normal_distribution<> normal(cpu_time_.mu, cpu_time_.sigma);

  drawn_.clear();
  cursor_ = 0;
  while (drawn_.size() < block_size) {
    if (interval_ == demand_->intervals() || clock_ >= window_.end) {
      drawn_.push_back({.request = {.arrival = never}});
      break;
    }
    const Seconds end = std::min(window_.end, demand_->start_of(interval_ + 1));
    const double rate = demand_->rate(interval_);
    const Seconds mean_gap_s = 1 / rate;
    const bool is_scored = demand_->is_known(interval_);
    while (drawn_.size() < block_size) {
      clock_ = rate > 0 ? clock_ + exponential(gaps_) * mean_gap_s : never;
      if (clock_ >= end) {
        enter(interval_ + 1);
        break;
      }
      const double log_cpu_s = normal(cpu_times_);
      const auto lot = static_cast<std::uint32_t>(lots_());
      if (clock_ >= window_.warm_up) {
        drawn_.push_back({{clock_, log_cpu_s, ledger_->account_at(clock_, is_scored)}, lot});
      }
    }
  }
  // In a loop of their own, the exponentials overlap in the processor.
  for (Arrival& arrival : drawn_) {
    arrival.request.cpu_s = std::exp(arrival.request.cpu_s);
  }
}

}  // namespace edgewise
