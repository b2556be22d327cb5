#pragma once

#include <span>
#include <vector>

#include "learning/random.h"

namespace edgewise::learning {

// The distribution over actions that a policy network's outputs stand for.
class Softmax {
 public:
  explicit Softmax(int actions) : logs_(actions), probabilities_(actions) {}

  void set_logits(std::span<const float> logits);

  float log_probability(int action) const { return logs_[action]; }
  float entropy() const { return entropy_; }
  int draw(Random& random) const;

  // The slope, at the logits, of log_weight * log_probability(action) + entropy_weight * entropy.
  void write_slope(int action, float log_weight, float entropy_weight,
                   std::span<float> slope) const;

 private:
  std::vector<float> logs_;
  std::vector<float> probabilities_;
  float entropy_ = 0;
};

}  // namespace edgewise::learning
