#pragma once

#include <cstdint>
#include <vector>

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
  void pop() {
    if (++cursor_ == drawn_.size()) {
      draw_block();
    }
  }

 private:
  void enter(std::size_t interval);
  void draw_times();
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

  std::vector<Arrival> drawn_;
  std::size_t cursor_ = 0;
};

}  // namespace edgewise
