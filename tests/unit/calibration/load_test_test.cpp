// All load tests here are generated from known parameters.
#include "calibration/load_test.h"

#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "model/errors.h"

namespace edgewise {
namespace {

auto warns_that(const char* words) {
  return testing::Contains(testing::HasSubstr(words));
}

LoadStage evenly_spaced(int requests, Seconds gap_s, Seconds latency_s) {
  std::vector<TimedRequest> all(requests);
  for (int at = 0; at < requests; ++at) {
    all[at] = {at * gap_s, latency_s};
  }
  return stage_of(all);
}

TEST(LoadStages, CountOverlappingRequestsBusyTimeOnce) {
  LoadSlice total;
  for (const LoadSlice& slice : stage_of({{5, 1}, {0, 2}, {1, 2}, {8, 1, true}}).slices) {
    total += slice;
  }
  EXPECT_EQ(total.length_s, 9);
  EXPECT_EQ(total.busy_s, 5);
  EXPECT_EQ(total.answered, 3);
  EXPECT_EQ(total.failed, 1);
  EXPECT_EQ(total.unqueued, 2);
}

// A core that answers 100 requests a second spends 10 ms on each. One alone takes 40 ms, so it
// waits for 30, and by Little's law four are in the pod at once.
TEST(LoadTests, ALightAndASaturatedRunSeparateCpuFromWaiting) {
  const ServiceEstimate service =
      estimate_from_load({evenly_spaced(100, 1, 0.04), evenly_spaced(10'000, 0.01, 0.2)}, {});
  EXPECT_NEAR(service.cpu_per_request_s.value, 0.01, 1e-4);
  EXPECT_NEAR(service.io_wait_s.value().value, 0.03, 1e-4);
  EXPECT_NEAR(service.cv.value().value, 0, 1e-4);
  EXPECT_EQ(service.concurrency, 4);
  EXPECT_THAT(service.warnings, testing::IsEmpty());
}

// An M/G/1 queue at half load, by Lindley's recursion. A gamma of shape 4 has a cv of 1/2.
TEST(LoadTests, FindTheServiceTimeOfAQueueAndNotItsLatency) {
  std::mt19937 random(1);
  std::exponential_distribution<double> gap_s(5);
  std::gamma_distribution<double> service_s(4, 0.025);
  std::vector<TimedRequest> requests(20'000);
  Seconds now = 0;
  Seconds free_at = 0;
  for (TimedRequest& request : requests) {
    now += gap_s(random);
    free_at = std::max(free_at, now) + service_s(random);
    request = {now, free_at - now};
  }
  const ServiceEstimate service = estimate_from_load({stage_of(requests)}, {});
  EXPECT_NEAR(service.cpu_per_request_s.value, 0.1, 0.002);
  EXPECT_NEAR(service.cv.value().value, 0.5, 0.02);
  EXPECT_EQ(service.concurrency, 1);
  EXPECT_THAT(service.warnings, warns_that("upper bound"));
}

TEST(LoadTests, MeasuredCpuGivesTheUtilisationLaw) {
  const ServiceEstimate service =
      estimate_from_load({evenly_spaced(1000, 0.1, 0.05)}, {.used_cores = 0.2});
  EXPECT_NEAR(service.cpu_per_request_s.value, 0.2 / 10, 1e-4);
}

TEST(LoadTests, WarnOfFailuresAndRefuseTooFewRequests) {
  LoadStage stage = evenly_spaced(90, 1, 0.04);
  stage.slices.front().failed = 10;
  EXPECT_THAT(estimate_from_load({stage}, {}).warnings, warns_that("10% of the requests failed"));
  EXPECT_THROW(estimate_from_load({evenly_spaced(29, 1, 0.04)}, {}), ValueError);
}

}  // namespace
}  // namespace edgewise
