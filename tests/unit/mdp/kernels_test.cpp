#include "mdp/solving/kernels.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <vector>

#include "unit/mdp/examples.h"

namespace edgewise::mdp {
namespace {

class MdpKernels : public testing::TestWithParam<std::int64_t> {
 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

// Whole numbers, whose sums are exact in any order.
std::vector<double> jumbled(std::size_t count) {
  std::vector<double> values(count);
  for (std::size_t i = 0; i < count; ++i) {
    values[i] = static_cast<double>(i * i % 23);
  }
  return values;
}

TEST_P(MdpKernels, CorrelateMatchesItsDefinitionAtEveryWidth) {
  for (const int width : {1, 7, 8, 31, 33, 64, 101}) {
    for (const int tap_count : {1, 5, 16, 21}) {
      for (const int step : {1, -1, 3}) {
        const int reach = (tap_count - 1) * std::abs(step);
        const int origin = step < 0 ? reach : 0;
        const std::vector<double> taps = jumbled(tap_count + 1);
        const std::vector<double> in = jumbled(width + reach);
        std::vector<double> expected(width);
        for (int k = 0; k < width * tap_count; ++k) {
          expected[k % width] += taps[1 + k / width] * in[origin + k % width + k / width * step];
        }
        std::vector<double> out(width);
        correlate(std::span(taps).subspan(1), &in[origin], step, out);
        ASSERT_EQ(out, expected) << width << " by " << tap_count << ", step " << step;
      }
    }
  }
}

TEST_P(MdpKernels, ThePapersSecondTenantCostsTheSame) {
  const Solution solution = solve(make_grid(paper_sp2(), 8), {});
  EXPECT_NEAR(solution.cost.high, 7.889195541310364e-05, 1e-13);
}

INSTANTIATE_TEST_SUITE_P(EveryInstructionSet, MdpKernels,
                         testing::ValuesIn(hwy::SupportedAndGeneratedTargets()));

}  // namespace
}  // namespace edgewise::mdp
