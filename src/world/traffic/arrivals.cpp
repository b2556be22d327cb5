#include "world/traffic/arrivals.h"

#include <Eigen/Core>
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

std::span<const Arrival> Arrivals::next_before(Seconds time) const {
  const std::span left = std::span(drawn_).first(count_).subspan(cursor_);
  const auto is_before = [&](const Arrival& arrival) { return arrival.request.arrival < time; };
  if (is_before(left.back())) {
    return left;
  }
  return {left.begin(), std::ranges::find_if_not(left, is_before)};
}

void Arrivals::end_at(Seconds time) {
  window_.end = std::min(window_.end, time);
  count_ = cursor_ + next_before(time).size();
  pop(0);
}

// Up to a block of them, in the current interval. Gaps that go beyond its end are not used.
void Arrivals::draw_times() {
  const Seconds end = std::min(window_.end, demand_->start_of(interval_ + 1));
  const double rate = demand_->rate(interval_);
  if (rate == 0) {
    clock_ = never;
    return;
  }
  const auto likely =
      static_cast<std::size_t>(std::min<double>((end - clock_) * rate + 4, block_size));
  const std::span drawn = std::span(drawn_).first(likely);
  const boost::random::exponential_distribution<> exponential;
  RandomStream gaps = gaps_;
  for (Arrival& arrival : drawn) {
    arrival.request.arrival = exponential(gaps);
  }
  gaps_ = gaps;

  const Seconds mean_gap_s = 1 / rate;
  Seconds clock = clock_;
  std::size_t count = 0;
  for (Arrival& arrival : drawn) {
    clock += arrival.request.arrival * mean_gap_s;
    arrival.request.arrival = clock;
    count += clock < end ? 1 : 0;
  }
  clock_ = clock;
  count_ = count;
}

// Single precision is several times as fast, and still exact for a constant CPU time.
void Arrivals::draw_cpu_times() {
  // Whole vectors only, so that a value does not depend on its place in the block.
  constexpr Eigen::Index lanes = 16;
  const auto count = static_cast<Eigen::Index>(count_);
  Eigen::Array<float, Eigen::Dynamic, 1, Eigen::ColMajor, block_size> factors =
      Eigen::ArrayXf::Zero((count + lanes - 1) / lanes * lanes);
  boost::random::normal_distribution<> normal(0, cpu_time_.sigma);
  RandomStream cpu_times = cpu_times_;
  for (Eigen::Index at = 0; at < count; ++at) {
    factors[at] = static_cast<float>(normal(cpu_times));
  }
  cpu_times_ = cpu_times;
  factors = factors.exp();
  const Seconds median_s = std::exp(cpu_time_.mu);
  for (Eigen::Index at = 0; at < count; ++at) {
    drawn_[at].request.cpu_s = median_s * factors[at];
  }
}

// A few hundred at a time, one loop for each quantity: the draws then overlap in the processor.
void Arrivals::draw_block() {
  count_ = 0;
  cursor_ = 0;
  while (count_ == 0) {
    if (clock_ >= demand_->start_of(interval_ + 1)) {
      enter(interval_ + 1);
    }
    if (interval_ == demand_->intervals() || clock_ >= window_.end) {
      drawn_[count_++] = {.request = {.arrival = never}};
      return;
    }
    draw_times();
  }
  draw_cpu_times();

  // Most blocks lie within one minute.
  const std::span drawn = std::span(drawn_).first(count_);
  const bool is_scored = demand_->is_known(interval_);
  const auto account_of = [&](const Arrival& arrival) {
    return meter_->account_at(std::max(arrival.request.arrival, window_.warm_up), is_scored);
  };
  RequestCounts* const first_account = account_of(drawn.front());
  const bool has_one_account = first_account == account_of(drawn.back());
  RandomStream routing_draws = routing_draws_;
  for (Arrival& arrival : drawn) {
    arrival.request.account = has_one_account ? first_account : account_of(arrival);
    arrival.routing_draw = static_cast<std::uint32_t>(routing_draws());
  }
  routing_draws_ = routing_draws;
}

}  // namespace edgewise
