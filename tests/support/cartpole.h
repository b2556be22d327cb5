#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "learning/learner.h"

namespace edgewise::learning {

// Barto, Sutton and Anderson's pole on a cart, with the constants of Gymnasium's CartPole-v1.
class CartPole : public Environment {
 public:
  explicit CartPole(std::uint64_t seed) : random_(seed) {}

  Spaces spaces() const override { return {.inputs = 4, .actions = 2}; }
  State state() const override { return seen_; }

  void reset() override {
    std::ranges::generate(exact_, [&] { return 0.1 * random_.uniform() - 0.05; });
    std::ranges::copy(exact_, seen_.begin());
    steps_ = 0;
  }

  Outcome step(int action) override {
    constexpr double gravity = 9.8;
    constexpr double pole_mass = 0.1;
    constexpr double mass = 1.1;
    constexpr double half_length = 0.5;
    constexpr double step_s = 0.02;
    const auto [x, speed, angle, spin] = exact_;
    const double force = action == 1 ? 10 : -10;
    const double cos = std::cos(angle);
    const double push = (force + pole_mass * half_length * spin * spin * std::sin(angle)) / mass;
    const double spin_change = (gravity * std::sin(angle) - cos * push) /
                               (half_length * (4.0 / 3 - pole_mass * cos * cos / mass));
    const double speed_change = push - pole_mass * half_length * spin_change * cos / mass;
    exact_ = {x + step_s * speed, speed + step_s * speed_change, angle + step_s * spin,
              spin + step_s * spin_change};
    std::ranges::copy(exact_, seen_.begin());

    if (std::abs(exact_[0]) > 2.4 || std::abs(exact_[2]) > 12 * std::numbers::pi / 180) {
      return {1, Ending::terminated};
    }
    return {1, ++steps_ == 500 ? Ending::truncated : Ending::none};
  }

 private:
  Random random_;
  std::array<double, 4> exact_{};
  std::array<float, 4> seen_{};
  int steps_ = 0;
};

// Trains, and gives the mean length of ten greedy episodes.
inline double cartpole_score(Algorithm algorithm, const Hyperparameters& settings, int steps,
                             std::uint64_t seed) {
  CartPole pole(seed);
  const auto learner = make_learner(algorithm, {pole.spaces(), settings, steps, Streams::of(seed)});
  pole.reset();
  for (int step = 0; step < steps; ++step) {
    learner->step(pole);
  }
  int total = 0;
  for (int episode = 0; episode < 10; ++episode) {
    pole.reset();
    do {
      ++total;
    } while (pole.step(learner->policy().best_action(pole.state())).ending == Ending::none);
  }
  return total / 10.0;
}

}  // namespace edgewise::learning
