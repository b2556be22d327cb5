#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace edgewise::learning {

// The inner loops, in the widest vectors that the CPU has. Every width and length is a multiple of
// `widest_vector`. Sums keep one order, so AVX2 and AVX-512 give the same bits.

// out[r][c] = bias[c] + the sum over k of left[r * row_step + k * depth_step] * right[k][c].
struct Product {
  const float* left = nullptr;
  std::ptrdiff_t row_step = 0;
  std::ptrdiff_t depth_step = 0;
  const float* right = nullptr;
  const float* bias = nullptr;  // null for none
  float* out = nullptr;
  std::ptrdiff_t rows = 0;
  std::ptrdiff_t depth = 0;
  std::ptrdiff_t width = 0;  // of `right` and `out`
};
void multiply(const Product& product);

enum class Activation : std::uint8_t { tanh, relu };

void activate(Activation activation, std::span<float> values);
// Multiplies `gradient` by the activation's slope at the points where it gave `outputs`.
void apply_slope(Activation activation, std::span<const float> outputs, float* gradient);

float sum_of_squares(std::span<const float> values);

// With g = gradient_scale * gradient: mean and square move towards g and g^2, and then
// weights -= rate * mean / (sqrt(square) * root_scale + epsilon).
struct Descent {
  float gradient_scale = 1;
  float mean_share = 1;  // how far `mean` moves towards g, from 0 to 1
  float square_share = 1;
  float rate = 0;
  float root_scale = 1;
  float epsilon = 0;
};
void descend(const Descent& descent, std::span<const float> gradient, float* means, float* squares,
             float* weights);

}  // namespace edgewise::learning
