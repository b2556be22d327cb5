#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "learning/hyperparameters.h"
#include "learning/network.h"
#include "learning/replay_buffer.h"

namespace edgewise::learning {

struct Mean {
  double sum = 0;
  double count = 0;

  void add(double value) {
    sum += value;
    ++count;
  }
  std::optional<double> value() const {
    return count > 0 ? std::optional(sum / count) : std::nullopt;
  }
};

// Means over gradient steps. DQN has only the total.
struct Losses {
  Mean total;
  Mean value;
  Mean entropy;  // in nats; Stable-Baselines3's "entropy loss" is its negative
};

// A stream for each use, so that a change in one leaves the others as they were.
struct Streams {
  Random weights;
  Random actions;
  Random batches;

  static Streams of(std::uint64_t seed) {
    Random random(seed);
    return {random.split(), random.split(), random.split()};
  }
};

// All that a learner starts from.
struct LearnerSetup {
  Spaces spaces;
  Hyperparameters settings;
  std::int64_t steps = 0;  // in the whole run
  Streams streams;
};

class Learner {
 public:
  Learner() = default;
  Learner(const Learner&) = delete;
  Learner& operator=(const Learner&) = delete;
  virtual ~Learner() = default;

  virtual int explore(State state) = 0;
  virtual void learn(const Transition& transition) = 0;  // throws Diverged
  virtual void archive(Archive& archive) = 0;

  virtual Network& policy() = 0;  // its highest output is the best action
  virtual Network& critic() = 0;  // the value network, or DQN's target network

  // Explores one step and learns from it. After an ending it resets the environment.
  Outcome step(Environment& environment);
  Losses take_losses() { return std::exchange(losses_, {}); }

 protected:
  Losses& losses() { return losses_; }

 private:
  Losses losses_;
  std::vector<float> state_;
};

Shape policy_shape(Algorithm algorithm, const Spaces& spaces, int hidden_units);
std::unique_ptr<Learner> make_learner(Algorithm algorithm, const LearnerSetup& setup);

}  // namespace edgewise::learning
