#include "learning/network.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

namespace edgewise::learning {
namespace {

using RowMajor = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using MatrixView = Eigen::Map<RowMajor, Eigen::Unaligned, Eigen::OuterStride<>>;

MatrixView view_of(float* values, int rows, int columns) {
  return {values, rows, columns, Eigen::OuterStride<>(padded(columns))};
}

// Gram-Schmidt on Gaussian columns gives the Q of their QR with a positive diagonal in R, which is
// uniform among such matrices.
Eigen::MatrixXd orthonormal_columns(int rows, int columns, Random& random) {
  std::normal_distribution<> normal;
  Eigen::MatrixXd basis(rows, columns);
  std::generate_n(basis.data(), basis.size(), [&] { return normal(random); });
  for (int column = 0; column < columns; ++column) {
    for (int earlier = 0; earlier < column; ++earlier) {
      basis.col(column) -= basis.col(earlier).dot(basis.col(column)) * basis.col(earlier);
    }
    basis.col(column).normalize();
  }
  return basis;
}

}  // namespace

std::size_t Shape::weight_count() const {
  return (inputs + 1) * hidden_units + (hidden_units + 1) * (hidden_units + outputs);
}

Network::Network(const Shape& shape) : activation_(shape.activation), one_state_(shape.inputs) {
  std::ptrdiff_t size = 0;
  int inputs = shape.inputs;
  for (const int units : {shape.hidden_units, shape.hidden_units, shape.outputs}) {
    layers_.push_back({.inputs = inputs, .units = units, .offset = size});
    size += (inputs + 1) * padded(units);
    inputs = units;
  }
  parameters_.resize(size);
  gradient_.resize(size);
  transposed_.resize(std::max(shape.hidden_units, shape.outputs) * padded(shape.hidden_units));
  one_state_.resize(1);
}

void Network::make_orthogonal(float output_gain, Random& random) {
  std::ranges::fill(parameters_, 0);
  for (const Layer& layer : layers_) {
    const float gain = &layer == &layers_.back() ? output_gain : std::numbers::sqrt2_v<float>;
    const auto [fewer, more] = std::minmax(layer.inputs, layer.units);
    const Eigen::MatrixXd basis = orthonormal_columns(more, fewer, random);
    MatrixView weights = view_of(&parameters_[layer.offset], layer.inputs, layer.units);
    if (layer.inputs == more) {
      weights = gain * basis.cast<float>();
    } else {
      weights = gain * basis.transpose().cast<float>();
    }
  }
}

void Network::make_uniform(Random& random) {
  for (const Layer& layer : layers_) {
    const double bound = 1 / std::sqrt(layer.inputs);
    for (int row = 0; row <= layer.inputs; ++row) {
      std::generate_n(&parameters_[layer.offset + row * layer.stride()], layer.units,
                      [&] { return static_cast<float>(bound * (2 * random.uniform() - 1)); });
    }
  }
}

std::vector<std::size_t> Network::places_of_weights() const {
  std::vector<std::size_t> places;
  for (const Layer& layer : layers_) {
    for (int unit = 0; unit < layer.units; ++unit) {
      for (int input = 0; input < layer.inputs; ++input) {
        places.push_back(layer.offset + input * layer.stride() + unit);
      }
    }
    for (int unit = 0; unit < layer.units; ++unit) {
      places.push_back(layer.bias_offset() + unit);
    }
  }
  return places;
}

std::vector<float> Network::weights() const {
  const std::vector<std::size_t> places = places_of_weights();
  std::vector<float> kept(places.size());
  std::ranges::transform(places, kept.begin(),
                         [&](std::size_t place) { return parameters_[place]; });
  return kept;
}

void Network::set_weights(std::span<const float> weights) {
  const std::vector<std::size_t> places = places_of_weights();
  for (std::size_t at = 0; at < places.size(); ++at) {
    parameters_[places[at]] = weights[at];
  }
}

const Batch& Network::forward(const Batch& inputs) {
  const Batch* below = &inputs;
  for (Layer& layer : layers_) {
    layer.outputs.resize(inputs.rows());
    multiply({.left = below->all().data(),
              .row_step = below->stride(),
              .depth_step = 1,
              .right = &parameters_[layer.offset],
              .bias = &parameters_[layer.bias_offset()],
              .out = layer.outputs.all().data(),
              .rows = inputs.rows(),
              .depth = layer.inputs,
              .width = layer.stride()});
    if (&layer != &layers_.back()) {
      activate(activation_, layer.outputs.all());
    }
    below = &layer.outputs;
  }
  return *below;
}

std::span<const float> Network::forward(State state) {
  std::ranges::copy(state, one_state_[0].begin());
  return forward(one_state_)[0];
}

int Network::best_action(State state) {
  const std::span<const float> scores = forward(state);
  return static_cast<int>(std::ranges::max_element(scores) - scores.begin());
}

// The weights' gradient is transpose(inputs) * slopes. The biases' is the sum of the rows of
// slopes.
void Network::set_gradient(const Layer& layer, const Batch& inputs, const Batch& slopes) {
  multiply({.left = inputs.all().data(),
            .row_step = 1,
            .depth_step = inputs.stride(),
            .right = slopes.all().data(),
            .out = &gradient_[layer.offset],
            .rows = layer.inputs,
            .depth = inputs.rows(),
            .width = layer.stride()});
  constexpr float one = 1;
  multiply({.left = &one,
            .right = slopes.all().data(),
            .out = &gradient_[layer.bias_offset()],
            .rows = 1,
            .depth = inputs.rows(),
            .width = layer.stride()});
}

// The earlier layer's slopes are slopes * transpose(weights), times the slope of its activation.
void Network::pass_back(const Layer& layer, const Batch& slopes, Layer& earlier) {
  view_of(transposed_.data(), layer.units, layer.inputs) =
      view_of(&parameters_[layer.offset], layer.inputs, layer.units).transpose();
  earlier.slopes.resize(slopes.rows());
  multiply({.left = slopes.all().data(),
            .row_step = slopes.stride(),
            .depth_step = 1,
            .right = transposed_.data(),
            .out = earlier.slopes.all().data(),
            .rows = slopes.rows(),
            .depth = layer.units,
            .width = earlier.stride()});
  apply_slope(activation_, earlier.outputs.all(), earlier.slopes.all().data());
}

void Network::backward(const Batch& inputs, const Batch& output_slopes) {
  const Batch* slopes = &output_slopes;
  for (std::size_t at = layers_.size() - 1; at > 0; --at) {
    Layer& earlier = layers_[at - 1];
    set_gradient(layers_[at], earlier.outputs, *slopes);
    pass_back(layers_[at], *slopes, earlier);
    slopes = &earlier.slopes;
  }
  set_gradient(layers_.front(), inputs, *slopes);
}

}  // namespace edgewise::learning
