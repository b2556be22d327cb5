#include "learning/network.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <cmath>

namespace edgewise::learning {
namespace {

std::vector<float> random_floats(std::size_t count, Random& random) {
  std::vector<float> values(count);
  std::ranges::generate(values, [&] { return static_cast<float>(2 * random.uniform() - 1); });
  return values;
}

// 11 rows and 80 columns take every tile of the kernel, and every remainder.
TEST(Kernels, AgreeWithPlainLoopsOnEveryInstructionSet) {
  constexpr std::size_t rows = 11;
  constexpr std::size_t depth = 7;
  constexpr std::size_t width = 80;
  Random random(1);
  const std::vector<float> left = random_floats(rows * depth, random);
  const std::vector<float> right = random_floats(depth * width, random);
  const std::vector<float> bias = random_floats(width, random);

  for (auto targets = hwy::SupportedTargets(); targets != 0; targets &= targets - 1) {
    const auto best = targets & -targets;
    hwy::SetSupportedTargetsForTest(targets);
    std::vector<float> out(rows * width);
    multiply({left.data(), 1, rows, right.data(), bias.data(), out.data(), rows, depth, width});
    activate(Activation::tanh, out);
    double squares = 0;
    for (std::size_t at = 0; at < out.size(); ++at) {
      double sum = bias[at % width];
      for (std::size_t k = 0; k < depth; ++k) {
        sum += left[at / width + k * rows] * right[k * width + at % width];
      }
      ASSERT_NEAR(out[at], std::tanh(sum), 1e-6) << hwy::TargetName(best) << " at " << at;
      squares += out[at] * out[at];
    }
    EXPECT_NEAR(sum_of_squares(out), squares, 1e-3) << hwy::TargetName(best);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Network, OrthogonalLayersHaveTheirGains) {
  constexpr std::size_t units = 20;
  Network network({.inputs = 3, .hidden_units = units, .outputs = 2});
  Random random(1);
  network.make_orthogonal(0.5, random);
  const std::vector<float> weights = network.weights();
  const auto dot = [&](std::size_t first, std::size_t second, std::size_t step) {
    double sum = 0;
    for (std::size_t at = 0; at < units; ++at) {
      sum += weights[first + at * step] * weights[second + at * step];
    }
    return sum;
  };
  // The first layer's columns, and then the rows of the other two.
  constexpr std::size_t second = 4 * units;
  constexpr std::size_t third = second + (units + 1) * units;
  EXPECT_NEAR(dot(0, 0, 3), 2, 1e-6);
  EXPECT_NEAR(dot(0, 2, 3), 0, 1e-6);
  EXPECT_NEAR(dot(second, second, 1), 2, 1e-6);
  EXPECT_NEAR(dot(second, second + 7 * units, 1), 0, 1e-6);
  EXPECT_NEAR(dot(third, third, 1), 0.25, 1e-6);
  EXPECT_NEAR(dot(third, third + units, 1), 0, 1e-6);
  EXPECT_EQ(weights.back(), 0);
}

}  // namespace
}  // namespace edgewise::learning
