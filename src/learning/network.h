#pragma once

#include <span>
#include <vector>

#include "learning/archive.h"
#include "learning/batch.h"
#include "learning/environment.h"
#include "learning/kernels.h"
#include "learning/random.h"

namespace edgewise::learning {

struct Shape {
  int inputs = 0;
  int hidden_units = 0;  // in each of two layers
  int outputs = 0;
  Activation activation = Activation::tanh;

  std::size_t weight_count() const;
};

// A perceptron with two hidden layers and a linear output. It starts with every weight zero.
class Network {
 public:
  explicit Network(const Shape& shape);

  void make_orthogonal(float output_gain, Random& random);  // sqrt(2) in the hidden layers
  void make_uniform(Random& random);                        // within 1 / sqrt(a layer's inputs)

  // In PyTorch's order: for each layer, each unit's weights and then all the biases.
  std::vector<float> weights() const;
  void set_weights(std::span<const float> weights);

  // The outputs are valid until the next call.
  const Batch& forward(const Batch& inputs);
  std::span<const float> forward(State state);
  int best_action(State state);

  // Sets the gradient, given the inputs of the last `forward` and the loss's slope at its outputs.
  void backward(const Batch& inputs, const Batch& output_slopes);

  // With their padding, whose gradient is zero.
  std::span<float> parameters() { return parameters_; }
  std::span<const float> gradient() const { return gradient_; }

  void archive(Archive& archive) { archive(parameters_); }

 private:
  // Its parameters are a row for each input, and a last row of biases.
  struct Layer {
    int inputs;
    int units;
    std::ptrdiff_t offset;
    Batch outputs{units};
    Batch slopes{units};

    std::ptrdiff_t stride() const { return padded(units); }
    std::ptrdiff_t bias_offset() const { return offset + inputs * stride(); }
  };

  std::vector<std::size_t> places_of_weights() const;
  void set_gradient(const Layer& layer, const Batch& inputs, const Batch& slopes);
  void pass_back(const Layer& layer, const Batch& slopes, Layer& earlier);

  Activation activation_;
  std::vector<Layer> layers_;
  Floats parameters_;
  Floats gradient_;
  Floats transposed_;
  Batch one_state_;
};

}  // namespace edgewise::learning
