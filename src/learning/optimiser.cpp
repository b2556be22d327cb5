#include "learning/optimiser.h"

#include <algorithm>
#include <cmath>

namespace edgewise::learning {

Optimiser::Optimiser(const Settings& settings, const std::vector<Network*>& networks)
    : settings_(settings) {
  for (Network* network : networks) {
    const Floats zeros(network->parameters().size());
    parts_.push_back({.network = network, .means = zeros, .squares = zeros});
  }
}

// RMSprop is Adam with no momentum and no correction for moments that start at zero.
Descent Optimiser::next_descent() {
  const auto steps = static_cast<double>(++steps_);
  const auto epsilon = static_cast<float>(settings_.epsilon);
  if (settings_.rule == Rule::rmsprop) {
    constexpr double alpha = 0.99;
    return {.square_share = static_cast<float>(1 - alpha),
            .rate = static_cast<float>(settings_.learning_rate),
            .epsilon = epsilon};
  }
  constexpr double beta1 = 0.9;
  constexpr double beta2 = 0.999;
  return {.mean_share = static_cast<float>(1 - beta1),
          .square_share = static_cast<float>(1 - beta2),
          .rate = static_cast<float>(settings_.learning_rate / (1 - std::pow(beta1, steps))),
          .root_scale = static_cast<float>(1 / std::sqrt(1 - std::pow(beta2, steps))),
          .epsilon = epsilon};
}

void Optimiser::step() {
  double squares = 0;
  for (const Part& part : parts_) {
    squares += sum_of_squares(part.network->gradient());
  }
  if (!std::isfinite(squares)) {
    throw Diverged("the gradient is not finite");
  }
  Descent descent = next_descent();
  descent.gradient_scale =
      static_cast<float>(std::min(1.0, settings_.max_grad_norm / (std::sqrt(squares) + 1e-6)));
  for (Part& part : parts_) {
    const std::span<float> weights = part.network->parameters();
    descend(descent, part.network->gradient(), part.means.data(), part.squares.data(),
            weights.data());
    if (!std::isfinite(sum_of_squares(weights))) {
      throw Diverged("the weights overflowed");
    }
  }
}

void Optimiser::archive(Archive& archive) {
  archive(steps_);
  for (Part& part : parts_) {
    archive(part.means, part.squares);
  }
}

}  // namespace edgewise::learning
