#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

namespace edgewise::learning {

enum class Algorithm : std::uint8_t { dqn, a2c, ppo };

// In the order of Algorithm's values.
std::vector<std::string_view> algorithm_names();
std::string_view name_of(Algorithm algorithm);

inline constexpr int most_hidden_units = 256;

// The names are Stable-Baselines3's. `hyperparameter_table` says what each means.
struct Hyperparameters {
  int hidden_units = 64;
  double learning_rate = 3e-4;
  double gamma = 0.99;
  double max_grad_norm = 0.5;
  int batch_size = 64;

  int n_steps = 2048;
  double gae_lambda = 0.95;
  double ent_coef = 0;
  double vf_coef = 0.5;
  int n_epochs = 10;
  double clip_range = 0.2;

  int buffer_size = 1'000'000;
  int learning_starts = 100;
  int train_freq = 4;
  int gradient_steps = 1;
  int target_update_interval = 10'000;
  double exploration_fraction = 0.1;
  double exploration_final_eps = 0.05;
};

// Stable-Baselines3's.
Hyperparameters default_hyperparameters(Algorithm algorithm);

struct Hyperparameter {
  std::string_view name;
  std::variant<int Hyperparameters::*, double Hyperparameters::*> member;
  double least = 0;
  double most = 0;
  std::vector<Algorithm> users;
  std::string_view meaning;

  bool is_used_by(Algorithm algorithm) const;
  void set(Hyperparameters& settings, double value) const;  // throws ValueError if out of range
};

std::span<const Hyperparameter> hyperparameter_table();

}  // namespace edgewise::learning
