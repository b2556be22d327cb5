#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "mdp/estimation.h"
#include "model/errors.h"
#include "unit/mdp/examples.h"

namespace edgewise::mdp {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::Pointwise;

TEST(MdpHistogram, SumsOfCoinsAreBinomialUpToTheCap) {
  const Histogram sum = Histogram({0, 1, 1}).times(4, 7);
  EXPECT_EQ(sum.first(), 4);
  EXPECT_THAT(sum.weights(), ElementsAre(1 / 16.0, 4 / 16.0, 6 / 16.0, 5 / 16.0));
}

TEST(MdpHistogram, ExcessesAreMeansBeyondEachCount) {
  EXPECT_THAT(Histogram({1, 0, 1}, 2).mean_excesses(5), ElementsAre(3, 2, 1, 0.5, 0, 0));
}

TEST(MdpHistogram, ANarrowWindowOfOddWidthSplitsBetweenItsMiddleCounts) {
  const Histogram window = gaussian_window(5, 1e-6);
  EXPECT_EQ(window.first(), 2);
  EXPECT_THAT(window.weights(), ElementsAre(0.5, 0.5));
}

TEST(MdpEstimation, CountsWholeSlotsAndLeavesOutThoseWithAGap) {
  const Series demand{.interval_s = 1, .values = {1, 2, 9, std::nullopt, 2, 2.5, 7}};
  const Histogram arrivals = histogram_of_demand(demand, 2, 100);
  EXPECT_EQ(arrivals.first(), 3);
  EXPECT_THAT(arrivals.weights(), Pointwise(DoubleNear(1e-15), {0.5, 0.25, 0.25}));
}

TEST(MdpEstimation, AShorterSlotMixesPoissonCounts) {
  const Series demand{.interval_s = 60, .values = {0, 600, std::nullopt, 1200}};
  const Histogram arrivals = histogram_of_demand(demand, 1, 100);
  EXPECT_NEAR(arrivals.mean(), 10, 1e-9);
  EXPECT_NEAR(arrivals.variance(), 10 + 200 / 3.0, 1e-9);  // within the rates, and between them
}

TEST(MdpEstimation, RefusesASlotThatDoesNotFitTheHistory) {
  const Series demand{.interval_s = 60, .values = {600, 600}};
  EXPECT_THROW(histogram_of_demand(demand, 90, 10000), ValueError);
  EXPECT_THROW(histogram_of_demand(demand, 180, 10000), ValueError);
  EXPECT_THROW(histogram_of_demand(demand, 60, 599), ValueError);
}

}  // namespace
}  // namespace edgewise::mdp
