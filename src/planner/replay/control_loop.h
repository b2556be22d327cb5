#pragma once

#include <cmath>
#include <nlohmann/json.hpp>

#include "model/plant.h"
#include "policy/controller.h"

namespace edgewise {

// Steps a policy's controller through a window. It decides at the start, and then whenever new
// metrics arrive.
class ControlLoop {
 public:
  struct Position {
    std::int64_t steps;
    Json state;
  };

  // `site` has the policy's CPU requests.
  ControlLoop(const Site& site, const Policy& policy, const Window& window,
              const Position& from = {})
      : controller_(site, policy, from.state, {.shutdown_timeout_s = shutdown_timeout_for(site)}),
        start_(window.warm_up),
        interval_s_(site.metrics.interval_s),
        phase_(start_ + std::fmod(site.metrics.lag_s, interval_s_)),
        steps_(from.steps) {}

  Position position() const { return {steps_, steps_ > 0 ? controller_.state() : Json()}; }

  // Takes the steps before `end`. `go_on` sees each before its decision is applied, and may stop
  // them. Returns whether the end was reached.
  template <typename GoOn>
  bool run_until(Plant& plant, Seconds end, GoOn go_on) {
    for (; next_step() < end; ++steps_) {
      const Seconds now = next_step();
      const Observation observation = plant.observe_at(now);
      const Decision& decision = controller_.step(observation, now);
      if (!go_on(observation, decision, now)) {
        return false;
      }
      plant.apply(decision);
    }
    return true;
  }
  void run_until(Plant& plant, Seconds end) {
    run_until(plant, end, [](const auto&... /*step*/) { return true; });
  }

 private:
  Seconds next_step() const {
    return steps_ == 0 ? start_ : phase_ + interval_s_ * static_cast<double>(steps_);
  }

  Controller controller_;
  Seconds start_;
  Seconds interval_s_;
  Seconds phase_;
  std::int64_t steps_;
};

}  // namespace edgewise
