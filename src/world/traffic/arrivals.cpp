#include "world/traffic/arrivals.h"

#include <boost/random/exponential_distribution.hpp>
#include <boost/random/normal_distribution.hpp>
#include <cmath>

namespace edgewise {

Arrivals::Arrivals(const Tenant& tenant, const Demand& demand, const Window& window,
                   std::uint64_t seed, RequestMeter& meter)
    : demand_(&demand),
      meter_(&meter),
      window_(window),
      cpu_time_(lognormal_with(tenant.service.cpu_per_request_s, tenant.service.cv)),
      key_(RandomStream::key_of(seed, tenant.name)) {
  enter(demand.interval_at(window.warm_up));
  draw_block();
  while (next().request.arrival < window.warm_up) {
    pop();
  }
}

void Arrivals::enter(std::size_t interval) {
  interval_ = interval;
  clock_ = demand_->start_of(interval);
  gaps_ = {key_, interval, Purpose::arrival};
  cpu_times_ = {key_, interval, Purpose::cpu_time};
  routing_draws_ = {key_, interval, Purpose::routing};
}

// Draws up to a block of times in the current interval, and moves on if that is over.
void Arrivals::draw_times() {
  constexpr std::size_t block_size = 256;
  const Seconds end = std::min(window_.end, demand_->start_of(interval_ + 1));
  const double rate = demand_->rate(interval_);
  if (rate == 0) {
    clock_ = never;
    return;
  }
  const Seconds mean_gap_s = 1 / rate;
  const boost::random::exponential_distribution<> exponential;
  RandomStream gaps = gaps_;
  Seconds clock = clock_;
  drawn_.resize(block_size);
  std::size_t count = 0;
  for (; count < block_size; ++count) {
    clock += exponential(gaps) * mean_gap_s;
    if (clock >= end) {
      break;
    }
    drawn_[count].request.arrival = clock;
  }
  drawn_.resize(count);
  gaps_ = gaps;
  clock_ = clock;
}

// A few hundred at a time, one loop for each quantity: the draws then overlap in the processor.
void Arrivals::draw_block() {
  drawn_.clear();
  cursor_ = 0;
  while (drawn_.empty()) {
    if (clock_ >= demand_->start_of(interval_ + 1)) {
      enter(interval_ + 1);
    }
    if (interval_ == demand_->intervals() || clock_ >= window_.end) {
      drawn_.push_back({.request = {.arrival = never}});
      return;
    }
    draw_times();
  }
  boost::random::normal_distribution<> normal(0, cpu_time_.sigma);
  RandomStream cpu_times = cpu_times_;
  for (Arrival& arrival : drawn_) {
    arrival.request.cpu_s = normal(cpu_times);
  }
  cpu_times_ = cpu_times;

  // Most blocks lie within one minute.
  const bool is_scored = demand_->is_known(interval_);
  const auto account_of = [&](const Arrival& arrival) {
    return meter_->account_at(std::max(arrival.request.arrival, window_.warm_up), is_scored);
  };
  RequestCounts* const first_account = account_of(drawn_.front());
  const bool has_one_account = first_account == account_of(drawn_.back());
  const Seconds median_s = std::exp(cpu_time_.mu);
  for (Arrival& arrival : drawn_) {
    // Single precision is twice as fast, and still exact for a constant CPU time.
    arrival.request.cpu_s = median_s * std::exp(static_cast<float>(arrival.request.cpu_s));
    arrival.request.account = has_one_account ? first_account : account_of(arrival);
    arrival.routing_draw = static_cast<std::uint32_t>(routing_draws_());
  }
}

}  // namespace edgewise
