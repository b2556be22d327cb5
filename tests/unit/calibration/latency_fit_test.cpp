// All data here is generated from known parameters, by a queue that shares no code with the replay.
#include "calibration/latency_fit.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "calibration/startup_cpu.h"
#include "model/errors.h"

namespace edgewise {
namespace {

// Pods of workers that each have a core, and take requests in order of arrival.
struct Workers {
  int count = 1;
  Seconds cpu_s = 0.02;
  double cv = 0.5;
  Seconds wait_s = 0;
  std::size_t pods_in_turn = 1;
  std::vector<Seconds> edges_s{0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5};

  // Each step is two minutes. The rate at a pod rises evenly from the first to the last.
  LatencyHistory history(double least_rate, double most_rate, int steps = 100) const {
    std::mt19937 random(1);
    const double sigma = std::sqrt(std::log1p(cv * cv));
    std::lognormal_distribution<double> cpu(std::log(cpu_s) - sigma * sigma / 2, sigma);
    LatencyHistory history{.step_s = 120, .edges_s = edges_s};
    const auto pods = static_cast<double>(pods_in_turn);
    for (int step = 0; step < steps; ++step) {
      std::exponential_distribution<double> gap(
          pods * std::lerp(least_rate, most_rate, step / (steps - 1.0)));
      std::vector free_at(pods_in_turn, std::vector<Seconds>(count));
      std::vector<Seconds> times_s;
      Seconds now = gap(random);
      while (now < history.step_s) {
        Seconds& worker = *std::ranges::min_element(free_at[times_s.size() % pods_in_turn]);
        worker = std::max(worker, now) + cpu(random) + wait_s;
        times_s.push_back(worker - now);
        now += gap(random);
      }
      history.steps.push_back({.rate = static_cast<double>(times_s.size()) / history.step_s,
                               .pods = pods,
                               .latencies = latencies_of(times_s)});
    }
    return history;
  }

  Latencies latencies_of(const std::vector<Seconds>& times_s) const {
    Latencies latencies{.slower = std::vector<double>(edges_s.size())};
    const double each = 1 / static_cast<double>(times_s.size());
    for (const Seconds time_s : times_s) {
      latencies.mean_s += each * time_s;
      for (std::size_t edge = 0; edge < edges_s.size(); ++edge) {
        latencies.slower[edge] += time_s > edges_s[edge] ? each : 0;
      }
    }
    return latencies;
  }

  ServiceEstimate fitted(const LatencyHistory& history, const PodSetting& setting = {}) const {
    return fit_latency({.cpu_per_request_s = {cpu_s}}, history, setting);
  }
};

TEST(LatencyFit, FindsWorkersThatWereFilledAndPredictsAHigherLoad) {
  const Workers workers{.count = 4, .cpu_s = 0.05, .cv = 0.8, .wait_s = 0.15};
  const ServiceEstimate fit = workers.fitted(workers.history(2, 14, 40));
  EXPECT_EQ(fit.concurrency, 4);
  EXPECT_FALSE(fit.concurrency_is_a_bound);
  EXPECT_NEAR(fit.io_wait_s->value, 0.15, 0.01);
  // It errs upward.
  EXPECT_THAT(fit.cv->value, testing::AllOf(testing::Ge(0.75), testing::Le(1.3)));
  const auto check = check_latency(fit, workers.history(16, 16, 40), {});
  EXPECT_NEAR(check->predicted.mean_s / check->observed.mean_s, 1, 0.1);
}

TEST(LatencyFit, TakesTheLeastConcurrencyWhereNoLoadFilledAPod) {
  const Workers workers{.count = 500, .cpu_s = 0.01, .wait_s = 2};
  const ServiceEstimate fit = workers.fitted(workers.history(10, 30, 10));
  // Sixty are in flight at the highest load.
  EXPECT_THAT(*fit.concurrency, testing::AllOf(testing::Ge(58), testing::Le(80)));
  EXPECT_TRUE(fit.concurrency_is_a_bound);
  EXPECT_GE(*fit.queue, *fit.concurrency + 49);
}

TEST(LatencyFit, DoesNotTakeAnEvenBalancerForMoreWorkers) {
  const Workers workers{.cpu_s = 0.1, .pods_in_turn = 4};
  const ServiceEstimate fit =
      workers.fitted(workers.history(1, 7, 20), {.balancer = Balancer::round_robin});
  EXPECT_EQ(fit.concurrency, 1);
  EXPECT_EQ(fit.balancer, Balancer::round_robin);
}

TEST(LatencyFit, TakesALargerCvWhereTheBucketsSayLess) {
  Workers workers{.count = 8, .cv = 0.3, .wait_s = 0.01};
  const ServiceEstimate fine = workers.fitted(workers.history(0.5, 0.5));
  EXPECT_NEAR(fine.cv->value, 0.3, 0.1);
  EXPECT_FALSE(fine.cv_is_a_bound);
  for (const auto& edges_s : {std::vector<Seconds>{0.3, 5}, std::vector<Seconds>{}}) {
    workers.edges_s = edges_s;
    const ServiceEstimate coarse = workers.fitted(workers.history(0.5, 0.5));
    EXPECT_GT(coarse.cv->value, 0.8);
    EXPECT_TRUE(coarse.cv_is_a_bound);
    EXPECT_EQ(coarse.concurrency, 1);
  }
}

// At a constant load, a pod's 50m of idle CPU cannot be told from that of its requests.
TEST(LatencyFit, LowersABoundOnCpuToWhatLatencyAllows) {
  const Workers workers;
  const ServiceEstimate fit =
      fit_latency({.cpu_per_request_s = {0.02 + 0.05 / 0.5}, .cpu_is_a_bound = true},
                  workers.history(0.5, 0.5), {});
  EXPECT_NEAR(fit.cpu_per_request_s.value, 0.02, 0.002);
  EXPECT_NEAR(fit.idle_cores->value, 0.05, 0.003);
}

TEST(LatencyFit, WarnsIfMeasuredCpuIsMoreThanTheLatency) {
  const ServiceEstimate fit =
      fit_latency({.cpu_per_request_s = {0.04}}, Workers().history(1, 2, 10), {});
  EXPECT_EQ(fit.cpu_per_request_s.value, 0.04);
  EXPECT_THAT(fit.warnings, testing::Contains(testing::HasSubstr("no service in the model")));
}

TEST(LatencyFit, KeepsSlowRequestsFromTimingOut) {
  const Workers workers{.count = 50, .wait_s = 8};
  const ServiceEstimate fit = workers.fitted(workers.history(0.5, 1, 20));
  EXPECT_GT(fit.timeout_s, 8);
  const auto check = check_latency(fit, workers.history(0.5, 1, 20), {});
  EXPECT_NEAR(check->predicted.mean_s, 8, 0.5);
}

// Under processor sharing, the mean is the CPU time over the share of the core that is idle.
TEST(LatencyFit, MakesPodsWaitForASmallServer) {
  const ServiceEstimate service{.cpu_per_request_s = {0.01}, .cv = {{1}}, .concurrency = 20};
  const LatencyHistory history{.step_s = 120, .steps = {{50, 2, true, {0.02}}}};
  const auto mean_s = [&](const PodSetting& setting) {
    return check_latency(service, history, setting)->predicted.mean_s;
  };
  EXPECT_NEAR(mean_s({.servers = 1, .server_cpu = 1000}), 0.01 / (1 - 0.5), 0.001);
  EXPECT_NEAR(mean_s({.servers = 2, .server_cpu = 1000}), 0.01 / (1 - 0.25), 0.001);
  EXPECT_NEAR(mean_s({.servers = 1, .server_cpu = 8000}), 0.01, 0.0001);
}

TEST(LatencyFit, RefusesAHandfulOfRequests) {
  EXPECT_THROW(Workers().fitted(Workers().history(0.01, 0.01, 50)), ValueError);
}

// It burns 1.5 cores for 40 s, and then 0.2. It is scraped every 30 s, first at the age of 15 s.
TEST(StartupCpu, CountsWhatWasUsedBeforeTheFirstReading) {
  std::vector<CpuReading> readings;
  for (int age_s = 15; age_s < 200; age_s += 30) {
    readings.push_back({1000.0 + age_s, 1.5 * std::min(age_s, 40) + 0.2 * std::max(0, age_s - 40)});
  }
  EXPECT_NEAR(*startup_cores(readings, {40, 40}), 1.5, 1e-9);
  readings.resize(3);
  EXPECT_FALSE(startup_cores(readings, {40, 40}));
}

}  // namespace
}  // namespace edgewise
