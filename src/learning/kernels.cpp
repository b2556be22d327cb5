#include "learning/kernels.h"

#include <array>
#include <numeric>

#include "learning/batch.h"

// Vectors whose size is not known to the compiler cannot be kept in arrays.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "learning/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// After highway.h.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace edgewise::learning::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::ScalableTag<float>;
using Vector = hn::Vec<Tag>;
constexpr std::ptrdiff_t lanes = hn::MaxLanes(Tag());

// A tile of the result stays in registers for the whole sum.
template <std::ptrdiff_t Rows, std::ptrdiff_t Vectors>
HWY_INLINE void multiply_tile(const Product& product, std::ptrdiff_t row, std::ptrdiff_t column) {
  const Tag tag;
  // Without the braces, GCC for arm64 cannot inline a vector's constructor into the array's.
  std::array<std::array<Vector, Vectors>, Rows> sums{};
  for (std::ptrdiff_t v = 0; v < Vectors; ++v) {
    const Vector bias =
        product.bias ? hn::LoadU(tag, product.bias + column + v * lanes) : hn::Zero(tag);
    for (std::ptrdiff_t r = 0; r < Rows; ++r) {
      sums[r][v] = bias;
    }
  }
  for (std::ptrdiff_t k = 0; k < product.depth; ++k) {
    const float* left = product.left + row * product.row_step + k * product.depth_step;
    const float* right = product.right + k * product.width + column;
    for (std::ptrdiff_t r = 0; r < Rows; ++r) {
      const Vector factor = hn::Set(tag, left[r * product.row_step]);
      for (std::ptrdiff_t v = 0; v < Vectors; ++v) {
        sums[r][v] = hn::MulAdd(factor, hn::LoadU(tag, right + v * lanes), sums[r][v]);
      }
    }
  }
  float* out = product.out + row * product.width + column;
  const std::ptrdiff_t width = product.width;
  for (std::ptrdiff_t r = 0; r < Rows; ++r) {
    for (std::ptrdiff_t v = 0; v < Vectors; ++v) {
      hn::StoreU(sums[r][v], tag, out + r * width + v * lanes);
    }
  }
}

template <std::ptrdiff_t Rows, std::ptrdiff_t Vectors>
void multiply_columns(const Product& product, std::ptrdiff_t column) {
  std::ptrdiff_t row = 0;
  for (; row + Rows <= product.rows; row += Rows) {
    multiply_tile<Rows, Vectors>(product, row, column);
  }
  for (; row < product.rows; ++row) {
    multiply_tile<1, Vectors>(product, row, column);
  }
}

void multiply(const Product& product) {
  constexpr std::ptrdiff_t rows_that_fit = lanes == widest_vector ? 4 : 2;  // 32 registers, or 16
  std::ptrdiff_t column = 0;
  for (; column + 4 * lanes <= product.width; column += 4 * lanes) {
    multiply_columns<rows_that_fit, 4>(product, column);
  }
  for (; column < product.width; column += lanes) {
    multiply_columns<5, 1>(product, column);
  }
}

void activate(Activation activation, std::span<float> values) {
  const Tag tag;
  for (std::size_t at = 0; at < values.size(); at += lanes) {
    const Vector sum = hn::LoadU(tag, &values[at]);
    hn::StoreU(activation == Activation::tanh ? hn::Tanh(tag, sum) : hn::ZeroIfNegative(sum), tag,
               &values[at]);
  }
}

void apply_slope(Activation activation, std::span<const float> outputs, float* gradient) {
  const Tag tag;
  const Vector one = hn::Set(tag, 1);
  for (std::size_t at = 0; at < outputs.size(); at += lanes) {
    const Vector output = hn::LoadU(tag, &outputs[at]);
    const Vector slope = activation == Activation::tanh
                             ? hn::NegMulAdd(output, output, one)
                             : hn::IfThenElseZero(hn::Gt(output, hn::Zero(tag)), one);
    hn::StoreU(hn::Mul(hn::LoadU(tag, gradient + at), slope), tag, gradient + at);
  }
}

// Denormal numbers are a hundred times slower, and a dead unit's moments decay into them.
HWY_INLINE Vector zero_below(float least, Vector values) {
  return hn::IfThenZeroElse(hn::Lt(hn::Abs(values), hn::Set(Tag(), least)), values);
}
constexpr float least_squared = 1e-16F;
constexpr float least_moment = 1e-30F;

float sum_of_squares(std::span<const float> values) {
  const Tag tag;
  std::array<float, widest_vector> parts{};
  for (std::size_t part = 0; part < parts.size(); part += lanes) {
    Vector sum = hn::Zero(tag);
    for (std::size_t at = part; at < values.size(); at += widest_vector) {
      const Vector value = zero_below(least_squared, hn::LoadU(tag, &values[at]));
      sum = hn::MulAdd(value, value, sum);
    }
    hn::StoreU(sum, tag, &parts[part]);
  }
  return std::accumulate(parts.begin(), parts.end(), 0.0F);
}

HWY_INLINE Vector move_moment(float* moments, float share, Vector goal) {
  const Tag tag;
  const Vector before = hn::LoadU(tag, moments);
  const Vector after =
      zero_below(least_moment, hn::MulAdd(hn::Set(tag, share), hn::Sub(goal, before), before));
  hn::StoreU(after, tag, moments);
  return after;
}

void descend(const Descent& descent, std::span<const float> gradient, float* means, float* squares,
             float* weights) {
  const Tag tag;
  const auto [gradient_scale, mean_share, square_share, rate, root_scale, epsilon] = descent;
  for (std::size_t at = 0; at < gradient.size(); at += lanes) {
    const Vector slope = zero_below(
        least_squared, hn::Mul(hn::Set(tag, gradient_scale), hn::LoadU(tag, &gradient[at])));
    const Vector mean = move_moment(means + at, mean_share, slope);
    const Vector square = move_moment(squares + at, square_share, hn::Mul(slope, slope));
    const Vector spread =
        hn::MulAdd(hn::Sqrt(square), hn::Set(tag, root_scale), hn::Set(tag, epsilon));
    hn::StoreU(
        hn::NegMulAdd(hn::Set(tag, rate), hn::Div(mean, spread), hn::LoadU(tag, weights + at)), tag,
        weights + at);
  }
}

}  // namespace edgewise::learning::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace edgewise::learning {

HWY_EXPORT(multiply);
HWY_EXPORT(activate);
HWY_EXPORT(apply_slope);
HWY_EXPORT(sum_of_squares);
HWY_EXPORT(descend);

void multiply(const Product& product) {
  HWY_DYNAMIC_DISPATCH(multiply)(product);
}

void activate(Activation activation, std::span<float> values) {
  HWY_DYNAMIC_DISPATCH(activate)(activation, values);
}

void apply_slope(Activation activation, std::span<const float> outputs, float* gradient) {
  HWY_DYNAMIC_DISPATCH(apply_slope)(activation, outputs, gradient);
}

float sum_of_squares(std::span<const float> values) {
  return HWY_DYNAMIC_DISPATCH(sum_of_squares)(values);
}

void descend(const Descent& descent, std::span<const float> gradient, float* means, float* squares,
             float* weights) {
  HWY_DYNAMIC_DISPATCH(descend)(descent, gradient, means, squares, weights);
}

}  // namespace edgewise::learning
#endif
