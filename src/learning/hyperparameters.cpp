#include "learning/hyperparameters.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "model/errors.h"

namespace edgewise::learning {

std::vector<std::string_view> algorithm_names() {
  return {"dqn", "a2c", "ppo"};
}

std::string_view name_of(Algorithm algorithm) {
  return algorithm_names()[static_cast<int>(algorithm)];
}

Hyperparameters default_hyperparameters(Algorithm algorithm) {
  if (algorithm == Algorithm::dqn) {
    return {.learning_rate = 1e-4, .max_grad_norm = 10, .batch_size = 32};
  }
  if (algorithm == Algorithm::a2c) {
    return {.learning_rate = 7e-4, .n_steps = 5, .gae_lambda = 1};
  }
  return {};
}

bool Hyperparameter::is_used_by(Algorithm algorithm) const {
  return std::ranges::find(users, algorithm) != users.end();
}

void Hyperparameter::set(Hyperparameters& settings, double value) const {
  const auto* whole = std::get_if<int Hyperparameters::*>(&member);
  const bool in_range = value >= least && value <= most;
  if (!in_range || (whole && value != std::floor(value))) {
    throw ValueError(
        fmt::format("write a {}number from {} to {}", whole ? "whole " : "", least, most));
  }
  if (whole) {
    settings.** whole = static_cast<int>(value);
  } else {
    settings.*std::get<double Hyperparameters::*>(member) = value;
  }
}

std::span<const Hyperparameter> hyperparameter_table() {
  using enum Algorithm;
  using H = Hyperparameters;
  const std::vector all{dqn, a2c, ppo};
  const std::vector on_policy{a2c, ppo};
  const std::vector in_batches{dqn, ppo};
  const std::vector only_dqn{dqn};
  const std::vector only_ppo{ppo};
  static const std::vector<Hyperparameter> table{
      {"hidden_units", &H::hidden_units, 1, most_hidden_units, all, "Units in each hidden layer"},
      {"learning_rate", &H::learning_rate, 1e-12, 1e30, all, "The optimiser's step size"},
      {"gamma", &H::gamma, 0, 1, all, "Discount a step"},
      {"max_grad_norm", &H::max_grad_norm, 1e-12, 1e30, all, "The gradient is clipped to this"},
      {"batch_size", &H::batch_size, 1, 1e5, in_batches, "Samples in a gradient step"},
      {"n_steps", &H::n_steps, 1, 1e5, on_policy, "Steps in a rollout"},
      {"gae_lambda", &H::gae_lambda, 0, 1, on_policy, "Decay of the advantage estimate"},
      {"ent_coef", &H::ent_coef, 0, 1e3, on_policy, "Weight of the entropy bonus"},
      {"vf_coef", &H::vf_coef, 0, 1e3, on_policy, "Weight of the value loss"},
      {"n_epochs", &H::n_epochs, 1, 1e3, only_ppo, "Passes over a rollout"},
      {"clip_range", &H::clip_range, 1e-6, 1, only_ppo, "How far a probability ratio may leave 1"},
      {"buffer_size", &H::buffer_size, 1, 2e6, only_dqn, "Steps kept for replay"},
      {"learning_starts", &H::learning_starts, 0, 1e9, only_dqn, "Random steps before any update"},
      {"train_freq", &H::train_freq, 1, 1e9, only_dqn, "Steps between updates"},
      {"gradient_steps", &H::gradient_steps, 1, 1e4, only_dqn, "Gradient steps in an update"},
      {"target_update_interval", &H::target_update_interval, 1, 1e9, only_dqn,
       "Steps between copies to the target network"},
      {"exploration_fraction", &H::exploration_fraction, 1e-9, 1, only_dqn,
       "Share of the run over which epsilon falls"},
      {"exploration_final_eps", &H::exploration_final_eps, 0, 1, only_dqn, "Epsilon after that"}};
  return table;
}

}  // namespace edgewise::learning
