#pragma once

#include <cstdint>
#include <span>

namespace edgewise::learning {

using State = std::span<const float>;

// A time limit cuts an episode short, but its last state still has a future. Only `terminated`
// makes that state's value zero.
enum class Ending : std::uint8_t { none, truncated, terminated };

struct Outcome {
  float reward = 0;
  Ending ending = Ending::none;
};

struct Spaces {
  int inputs = 0;   // values in a state
  int actions = 0;  // numbered from 0
};

class Environment {
 public:
  virtual ~Environment() = default;

  virtual Spaces spaces() const = 0;
  virtual void reset() = 0;  // begins the next episode
  virtual Outcome step(int action) = 0;
  virtual State state() const = 0;  // valid until the next reset or step
};

}  // namespace edgewise::learning
