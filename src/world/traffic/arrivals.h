#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "model/scheduling/capacity.h"
#include "world/random.h"
#include "world/traffic/request_meter.h"

namespace edgewise {

struct Arrival {
  Request request;
  std::uint32_t routing_draw = 0;  // uniform; the balancer's random choice

  std::size_t pick_among(std::size_t choices) const {
    return (routing_draw * std::uint64_t{choices}) >> 32;
  }
};

// One tenant's requests: Poisson at each interval's rate, with lognormal CPU times. They depend on
// the seed, the tenant's name and the interval alone.
class Arrivals {
 public:
  Arrivals(const Tenant& tenant, const Demand& demand, const Window& window, std::uint64_t seed,
           RequestMeter& meter);

  // Its arrival is `never` once the window is over.
  const Arrival& next() const { return drawn_[cursor_]; }
  void pop() { pop(1); }
  // The next few, if they come before `time`. They last until they are popped.
  std::span<const Arrival> next_before(Seconds time) const;
  void pop(std::size_t count) {
    cursor_ += count;
    if (cursor_ == count_) {
      draw_block();
    }
  }
  void end_at(Seconds time);  // earlier than the window does

 private:
  static constexpr std::size_t block_size = 256;

  void enter(std::size_t interval);
  void draw_times();
  void draw_cpu_times();
  void draw_block();

  const Demand* demand_;
  RequestMeter* meter_;
  Window window_;
  Lognormal cpu_time_;
  std::uint64_t key_;

  std::size_t interval_ = 0;
  Seconds clock_ = 0;
  RandomStream gaps_;
  RandomStream cpu_times_;
  RandomStream routing_draws_;

  std::array<Arrival, block_size> drawn_;
  std::size_t count_ = 0;
  std::size_t cursor_ = 0;
};

}  // namespace edgewise
