#include "learning/replay_buffer.h"

#include <algorithm>

namespace edgewise::learning {

Transition ReplayBuffer::operator[](int index) const {
  const std::size_t inputs = spaces_.inputs;
  const State pair = State(states_).subspan(2 * inputs * index, 2 * inputs);
  return {.state = pair.first(inputs),
          .action = actions_[index],
          .reward = rewards_[index],
          .next = pair.last(inputs),
          .ending = endings_[index]};
}

void ReplayBuffer::resize(std::size_t size) {
  states_.resize(2 * size * spaces_.inputs);
  actions_.resize(size);
  rewards_.resize(size);
  endings_.resize(size);
}

void ReplayBuffer::add(const Transition& transition) {
  const std::size_t index = added_++ % capacity_;
  resize(std::max(actions_.size(), index + 1));
  float* pair = &states_[2 * index * spaces_.inputs];
  std::ranges::copy(transition.state, pair);
  std::ranges::copy(transition.next, pair + spaces_.inputs);
  actions_[index] = transition.action;
  rewards_[index] = transition.reward;
  endings_[index] = transition.ending;
}

void ReplayBuffer::clear() {
  added_ = 0;
  resize(0);
}

void ReplayBuffer::archive(Archive& archive) {
  archive(added_);
  resize(std::min<std::uint64_t>(added_, capacity_));
  archive(states_, actions_, rewards_, endings_);
  Archive::require(std::ranges::all_of(
      actions_, [&](int action) { return action >= 0 && action < spaces_.actions; }));
}

}  // namespace edgewise::learning
