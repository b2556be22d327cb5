// All data here is generated from known parameters.
#include "calibration/power_fit.h"

#include <gmock/gmock.h>

#include <cmath>
#include <functional>
#include <random>

namespace edgewise {
namespace {

PowerReadings metered(double lowest, double highest, const std::function<Watts(double)>& watts,
                      Watts noise = 0) {
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  PowerReadings readings;
  for (int at = 0; at <= 2000; ++at) {
    const double load = std::lerp(lowest, highest, at / 2000.0);
    readings.on.push_back({load, watts(load) + noise * normal(random)});
  }
  return readings;
}

Watts straight_watts(double load) {
  return 60 + 100 * load;
}

TEST(PowerFit, ExtrapolatesANoisyLineAndWritesNoCurveForIt) {
  const PowerFit fit = fit_power(metered(0.1, 0.5, straight_watts, 3)).value();
  EXPECT_NEAR(fit.idle, 60, 2);
  EXPECT_NEAR(fit.peak.value(), 160, 3);
  EXPECT_THAT(fit.curve, testing::IsEmpty());
  EXPECT_NEAR(fit.highest_load, 0.5, 0.02);
  EXPECT_FALSE(fit.standby);
}

TEST(PowerFit, FollowsABentCurveOnlyAsFarAsItWasReached) {
  const auto bent = [](double load) { return 60 + 100 * load * (2 - load); };
  const PowerFit fit = fit_power(metered(0, 0.65, bent, 2)).value();
  ASSERT_EQ(fit.curve.size(), 6);
  for (const auto& [load, watts] : fit.curve) {
    EXPECT_NEAR(watts, bent(load), 1.5);
  }
  EXPECT_NEAR(fit.idle, 60, 1.5);
  EXPECT_GE(fit.peak, bent(1));
}

TEST(PowerFit, GivesNoPeakUnlessTheWattsRiseWithTheLoad) {
  const PowerFit idle = fit_power(metered(0.01, 0.04, straight_watts)).value();
  EXPECT_NEAR(idle.idle, 62, 1);
  EXPECT_FALSE(idle.peak);
  EXPECT_FALSE(fit_power(metered(0.4, 0.44, straight_watts)));
  EXPECT_FALSE(fit_power(metered(0.2, 0.8, [](double load) { return 90 - 10 * load; })));
}

TEST(PowerFit, PassesOverWildReadingsAndAServerThatIsOnButUnseen) {
  PowerReadings readings = metered(0, 1, straight_watts);
  readings.on[500].watts = 65535;
  readings.on[900].watts = 0;
  readings.unseen.assign(50, 61);
  EXPECT_FALSE(fit_power(readings)->standby);
  readings.unseen.insert(readings.unseen.end(), 20, 7);
  const PowerFit fit = fit_power(readings).value();
  EXPECT_EQ(fit.standby, 7);
  EXPECT_EQ(fit.peak, 160);
  EXPECT_THAT(fit.curve, testing::IsEmpty());
}

}  // namespace
}  // namespace edgewise
