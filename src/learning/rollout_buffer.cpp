#include "learning/rollout_buffer.h"

#include <algorithm>

namespace edgewise::learning {

std::span<Sample> RolloutBuffer::estimate(Network& critic, double gamma, double lambda) {
  const int count = steps_.size();
  states_.resize(count);
  values_.resize(count);
  samples_.resize(count);
  for (int at = 0; at < count; ++at) {
    std::ranges::copy(steps_[at].state, states_[at].begin());
  }
  const Batch& values = critic.forward(states_);
  for (int at = 0; at < count; ++at) {
    values_[at] = values[at][0];
  }

  double advantage = 0;
  for (int at = count - 1; at >= 0; --at) {
    const Transition step = steps_[at];
    double future = 0;
    if (step.ending == Ending::none && at + 1 < count) {
      future = values_[at + 1] + lambda * advantage;
    } else if (step.ending != Ending::terminated) {
      // A time limit or the rollout's end cut the episode short, so the critic stands in for the
      // rest.
      future = critic.forward(step.next)[0];
    }
    advantage = step.reward + gamma * future - values_[at];
    samples_[at] = {.state = step.state,
                    .action = step.action,
                    .advantage = static_cast<float>(advantage),
                    .value_target = static_cast<float>(advantage + values_[at])};
  }
  return samples_;
}

}  // namespace edgewise::learning
