// All data here is generated from known parameters.
#include "calibration/regression.h"

#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "model/errors.h"

namespace edgewise {
namespace {

// 20 ms a request and 0.05 cores a pod, with normal noise of that many cores.
std::vector<UsePoint> generated_use(int count, double noise, unsigned seed = 1) {
  std::mt19937 random(seed);
  std::normal_distribution<double> normal;
  std::vector<UsePoint> points;
  for (int at = 0; at < count; ++at) {
    const double rate = 60 + 40 * std::sin(at);
    const double pods = 2 + at % 3;
    points.push_back({rate, pods, 0.02 * rate + 0.05 * pods + noise * normal(random)});
  }
  return points;
}

// For 1 to 5 the standard error is sqrt(1/2), and Student's t with 4 degrees of freedom is 2.776.
TEST(Jackknife, OfAMeanIsStudentsInterval) {
  const Estimate mean = jackknife(5, [](std::size_t left_out) {
    return left_out == 5 ? 3 : (14 - static_cast<double>(left_out)) / 4;
  });
  EXPECT_EQ(mean.value, 3);
  EXPECT_NEAR(mean.interval_95.value().first, 3 - 2.776 * std::sqrt(0.5), 2e-3);
  EXPECT_NEAR(mean.interval_95.value().second, 3 + 2.776 * std::sqrt(0.5), 2e-3);
}

TEST(CpuRegression, RecoversAnExactLine) {
  const ServiceEstimate service = regress_cpu(generated_use(40, 0));
  EXPECT_NEAR(service.cpu_per_request_s.value, 0.02, 1e-12);
  EXPECT_NEAR(service.idle_cores.value().value, 0.05, 1e-12);
  EXPECT_THAT(service.warnings, testing::IsEmpty());
}

// The count is binomial, with a mean of 380 and a standard deviation of 4.4.
TEST(CpuRegression, ItsIntervalHoldsTheTruthNineteenTimesInTwenty) {
  int held = 0;
  for (unsigned seed = 1; seed <= 400; ++seed) {
    const auto [low, high] =
        regress_cpu(generated_use(100, 0.1, seed)).cpu_per_request_s.interval_95.value();
    held += low < 0.02 && 0.02 < high ? 1 : 0;
  }
  EXPECT_NEAR(held, 380, 13);
}

TEST(CpuRegression, ASteadyLoadGivesOnlyAnUpperBoundEvenWithAnOutlier) {
  std::vector<UsePoint> points(40, {.rate = 100, .pods = 4, .cores = 2.2});
  points[7] = {.rate = 0, .pods = 4, .cores = 0.2};
  const ServiceEstimate service = regress_cpu(points);
  EXPECT_NEAR(service.cpu_per_request_s.value, (39 * 2.2 + 0.2) / 3900, 1e-12);
  EXPECT_FALSE(service.idle_cores);
  EXPECT_THAT(service.warnings, testing::ElementsAre(testing::HasSubstr("hardly varies")));
}

TEST(CpuRegression, NeedsRequests) {
  EXPECT_THROW(regress_cpu({}), ValueError);
  EXPECT_THROW(regress_cpu({{.rate = 0, .pods = 1, .cores = 1}}), ValueError);
}

TEST(RegressCpu, TakesAKnownIdleUseWhereTheLoadOnAPodNeverVaries) {
  std::vector<UsePoint> points;
  for (int at = 0; at < 100; ++at) {
    const double pods = 1 + at % 7;
    points.push_back({10 * pods, pods, 10 * pods * 0.04 + pods * 0.1});
  }
  EXPECT_TRUE(regress_cpu(points).cpu_is_a_bound);
  const ServiceEstimate service = regress_cpu(points, 0.1);
  EXPECT_FALSE(service.cpu_is_a_bound);
  EXPECT_NEAR(service.cpu_per_request_s.value, 0.04, 1e-9);
}

}  // namespace
}  // namespace edgewise
