#pragma once

#include <cstdint>
#include <stdexcept>
#include <vector>

#include "learning/network.h"

namespace edgewise::learning {

// Training can go no further. The message is the cause.
struct Diverged : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// PyTorch's Adam or RMSprop, after one clip of the gradient's norm over all of the networks.
class Optimiser {
 public:
  enum class Rule : std::uint8_t { adam, rmsprop };

  struct Settings {
    Rule rule = Rule::adam;
    double learning_rate = 0;
    double epsilon = 0;
    double max_grad_norm = 0;
  };

  Optimiser(const Settings& settings, const std::vector<Network*>& networks);

  void step();  // throws Diverged
  void archive(Archive& archive);

 private:
  struct Part {
    Network* network;
    Floats means;
    Floats squares;
  };

  Descent next_descent();

  Settings settings_;
  std::vector<Part> parts_;
  std::int64_t steps_ = 0;
};

}  // namespace edgewise::learning
