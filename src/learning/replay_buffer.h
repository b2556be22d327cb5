#pragma once

#include <cstdint>
#include <vector>

#include "learning/archive.h"
#include "learning/environment.h"

namespace edgewise::learning {

struct Transition {
  State state;
  int action = 0;
  float reward = 0;
  State next;  // at an ending, the episode's last state and not the next one's first
  Ending ending = Ending::none;
};

// The latest `capacity` transitions. Until it is full they are in the order added.
class ReplayBuffer {
 public:
  ReplayBuffer(const Spaces& spaces, int capacity) : spaces_(spaces), capacity_(capacity) {}

  int size() const { return static_cast<int>(actions_.size()); }
  bool is_full() const { return size() == capacity_; }
  Transition operator[](int index) const;

  void add(const Transition& transition);
  void clear();
  void archive(Archive& archive);

 private:
  void resize(std::size_t size);

  Spaces spaces_;
  int capacity_;
  std::uint64_t added_ = 0;
  std::vector<float> states_;  // each state, followed by its next
  std::vector<int> actions_;
  std::vector<float> rewards_;
  std::vector<Ending> endings_;
};

}  // namespace edgewise::learning
