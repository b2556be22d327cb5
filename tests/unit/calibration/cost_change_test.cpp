// All data here is generated from known parameters.
#include "calibration/cost_change.h"

#include <gmock/gmock.h>

#include <cmath>
#include <functional>
#include <numbers>
#include <random>

namespace edgewise {
namespace {

constexpr int blocks_a_day = 144;

// Ten days in which demand doubles, under a scaler that keeps each pod half a core busy.
std::vector<UsePoint> use_at_costs(const std::function<Seconds(int)>& cost_s,
                                   bool has_whole_pods = true) {
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  std::vector<UsePoint> points;
  for (int at = 0; at < 10 * blocks_a_day; ++at) {
    const double days = static_cast<double>(at) / blocks_a_day;
    const double rate = (1 + days / 10) * (60 + 40 * std::sin(2 * std::numbers::pi * days));
    const double needed = rate * cost_s(at) / 0.5;
    const double pods = has_whole_pods ? std::ceil(needed) : needed;
    points.push_back({rate, pods, (rate * cost_s(at) + 0.05 * pods) * (1 + 0.03 * normal(random))});
  }
  return points;
}

TEST(CostChange, FindsTheLatestOfTwoReleases) {
  const auto points =
      use_at_costs([](int at) { return 0.04 * (at < 500 ? 1 : 1.5) * (at < 1100 ? 1 : 1.3); });
  const CostChange change = latest_cost_change(points, 0.05).value();
  EXPECT_NEAR(change.first, 1100, 2);
  EXPECT_NEAR(change.ratio, 1.3, 0.05);
}

TEST(CostChange, FindsOneWithNoKnownIdleUse) {
  const auto points = use_at_costs([](int at) { return at < 700 ? 0.04 : 0.06; });
  const CostChange change = latest_cost_change(points, std::nullopt).value();
  EXPECT_NEAR(change.first, 700, 2);
  EXPECT_NEAR(change.ratio, 1.5, 0.05);
}

TEST(CostChange, DoesNotTakeMoreIdlePodsForOne) {
  auto points = use_at_costs([](int /*at*/) { return 0.04; });
  for (std::size_t at = 700; at < points.size(); ++at) {
    points[at].cores += 0.05 * 2 * points[at].pods;
    points[at].pods *= 3;
  }
  EXPECT_FALSE(latest_cost_change(points, 0.05));
}

TEST(CostChange, FindsOneThatAScalerHides) {
  const auto points = use_at_costs([](int at) { return at < 700 ? 0.04 : 0.06; }, false);
  const CostChange change = latest_cost_change(points, 0.05).value();
  EXPECT_NEAR(change.first, 700, 2);
  EXPECT_NEAR(change.ratio, 1.5, 0.05);
}

TEST(CostChange, TakesNeitherGrowthNorDearerHoursForOne) {
  EXPECT_FALSE(latest_cost_change(use_at_costs([](int /*at*/) { return 0.04; }), 0.05));
  const auto dearer_at_night = [](int at) { return at % blocks_a_day < 110 ? 0.04 : 0.07; };
  EXPECT_FALSE(latest_cost_change(use_at_costs(dearer_at_night), 0.05));
  EXPECT_FALSE(latest_cost_change({}, 0.05));
}

TEST(CostChange, BelievesALowerCostOnlyAfterADay) {
  const auto cheaper_from = [](int first) {
    return latest_cost_change(use_at_costs([&](int at) { return at < first ? 0.04 : 0.02; }), 0.05);
  };
  EXPECT_FALSE(cheaper_from(1380));
  EXPECT_TRUE(cheaper_from(1200));
}

}  // namespace
}  // namespace edgewise
