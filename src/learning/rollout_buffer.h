#pragma once

#include <vector>

#include "learning/network.h"
#include "learning/replay_buffer.h"

namespace edgewise::learning {

// A step of a rollout, with what is learnt from it.
struct Sample {
  State state;
  int action = 0;
  float advantage = 0;
  float value_target = 0;
  float old_log_probability = 0;  // for PPO, which sets it
};

// The steps since the last update.
class RolloutBuffer {
 public:
  RolloutBuffer(const Spaces& spaces, int steps) : steps_(spaces, steps), states_(spaces.inputs) {}

  void add(const Transition& transition) { steps_.add(transition); }
  bool is_full() const { return steps_.is_full(); }
  void clear() { steps_.clear(); }
  void archive(Archive& archive) { steps_.archive(archive); }

  // Generalised advantage estimates (Schulman et al., 2016). Valid until the buffer next changes.
  std::span<Sample> estimate(Network& critic, double gamma, double lambda);

 private:
  ReplayBuffer steps_;
  Batch states_;
  std::vector<float> values_;
  std::vector<Sample> samples_;
};

}  // namespace edgewise::learning
