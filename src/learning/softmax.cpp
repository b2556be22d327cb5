#include "learning/softmax.h"

#include <algorithm>
#include <cmath>

namespace edgewise::learning {

void Softmax::set_logits(std::span<const float> logits) {
  // Rarer actions count as impossible, which keeps slow denormal numbers out of the gradient.
  constexpr float least_log = -40;
  const float highest = std::ranges::max(logits);
  float total = 0;
  for (std::size_t action = 0; action < logits.size(); ++action) {
    logs_[action] = logits[action] - highest;
    probabilities_[action] = logs_[action] < least_log ? 0 : std::exp(logs_[action]);
    total += probabilities_[action];
  }
  const float log_total = std::log(total);
  entropy_ = 0;
  for (std::size_t action = 0; action < logits.size(); ++action) {
    logs_[action] -= log_total;
    probabilities_[action] /= total;
    entropy_ -= probabilities_[action] * logs_[action];
  }
}

int Softmax::draw(Random& random) const {
  double left = random.uniform();
  int action = 0;
  for (; action + 1 < std::ssize(probabilities_); ++action) {
    left -= probabilities_[action];
    if (left < 0) {
      break;
    }
  }
  return action;
}

// d log p(a) / dz(i) = [i = a] - p(i), and dH / dz(i) = -p(i) (log p(i) + H).
void Softmax::write_slope(int action, float log_weight, float entropy_weight,
                          std::span<float> slope) const {
  for (std::size_t at = 0; at < slope.size(); ++at) {
    slope[at] = -probabilities_[at] * (log_weight + entropy_weight * (logs_[at] + entropy_));
  }
  slope[action] += log_weight;
}

}  // namespace edgewise::learning
