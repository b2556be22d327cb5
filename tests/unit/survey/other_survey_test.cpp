#include "survey/other_survey.h"

#include <gtest/gtest.h>

namespace edgewise {
namespace {

// From pairs of a count and the steps for which it held.
bool varied(std::initializer_list<std::pair<double, int>> stretches) {
  ValuesByTime counts;
  for (const auto& [count, steps] : stretches) {
    for (int step = 0; step < steps; ++step) {
      counts.emplace(use_step_s * static_cast<double>(counts.size()), count);
    }
  }
  return count_varied(counts);
}

TEST(OtherPods, ACountVariedIfItMovedAndStayed) {
  EXPECT_TRUE(varied({{2, 100}, {10, 6}, {2, 100}}));
  EXPECT_TRUE(varied({{0, 100}, {1, 2}, {0, 100}}));
}

TEST(OtherPods, ARolloutOrAnInstallationIsNoVariation) {
  EXPECT_FALSE(varied({{2, 100}, {4, 2}, {3, 1}, {2, 100}}));
  EXPECT_FALSE(varied({{0, 100}, {2, 100}}));
  EXPECT_FALSE(varied({{0, 100}}));
}

}  // namespace
}  // namespace edgewise
