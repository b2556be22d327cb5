// The world against queueing theory. Tolerances are about four standard errors.
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "support/worlds.h"
#include "world/traffic/pod_queue.h"

namespace edgewise {
namespace {

constexpr double requests_a_run = 300'000;

Tenant patient_tenant() {
  Tenant tenant = test_tenant();
  tenant.service.queue = 100'000;
  tenant.service.timeout_s = 1e6;
  return tenant;
}

RequestCounts under_steady_load(const Tenant& tenant, double rate, int pods) {
  const History history = history_of_rates({rate}, requests_a_run / rate);
  return all_requests(run_with_replicas(test_site(2, {tenant}), history, {pods}));
}

RequestCounts on_one_core(Tenant tenant, double rate) {
  tenant.pod.cpu_limit.reset();
  Site site = test_site(1, {tenant});
  site.servers[0].capacity.cpu = 1000;
  return all_requests(
      run_with_replicas(site, history_of_rates({rate}, requests_a_run / rate), {1}));
}

// The world's CPU times are lognormal, so the M/M formulas need a pod that is fed by hand.
RequestCounts with_exponential_service(const Tenant& tenant, double rate) {
  Recording recording(0, minute_s, 1, false);
  RequestMeter meter(tenant, 0, recording);
  PodQueue pod(tenant, meter, 0);
  std::mt19937_64 random(1);
  std::vector<Request> requests(static_cast<std::size_t>(requests_a_run));
  Seconds now = 0;
  for (Request& request : requests) {
    now += std::exponential_distribution<>(rate)(random);
    request = {now, std::exponential_distribution<>(1 / tenant.service.cpu_per_request_s)(random),
               meter.account_at(now, true)};
    meter.offer(request);
  }
  pod.serve(requests, now + 1e6);
  return meter.take_recent();
}

double pollaczek_khinchine(double rate, Seconds mean_s, double variance) {
  return mean_s + rate * (variance + mean_s * mean_s) / (2 * (1 - rate * mean_s));
}

double mm1k_loss(double load, int capacity) {
  return (1 - load) * std::pow(load, capacity) / (1 - std::pow(load, capacity + 1));
}

double erlang_b(double offered, int servers) {
  double blocking = 1;
  for (int count = 1; count <= servers; ++count) {
    blocking = offered * blocking / (count + offered * blocking);
  }
  return blocking;
}

TEST(Queueing, RandomlyBalancedPodsFollowPollaczekKhinchine) {
  Tenant tenant = patient_tenant();
  tenant.service.cpu_per_request_s = 0.08;
  const double expected = pollaczek_khinchine(7.5, 0.08, 0.04 * 0.04);
  EXPECT_NEAR(*under_steady_load(tenant, 4 * 7.5, 4).mean_latency_s(), expected, 0.015 * expected);
}

TEST(Queueing, IoWaitHoldsTheSlot) {
  Tenant tenant = patient_tenant();
  tenant.service.io_wait_s = 0.15;
  const double expected = pollaczek_khinchine(2, 0.25, 0.05 * 0.05);
  EXPECT_NEAR(*under_steady_load(tenant, 2, 1).mean_latency_s(), expected, 0.01 * expected);
}

TEST(Queueing, AWaitThatVariesAddsItsVariance) {
  Tenant tenant = patient_tenant();
  tenant.service.io_wait_s = 0.15;
  tenant.service.io_cv = 1;
  const double expected = pollaczek_khinchine(2, 0.25, 0.05 * 0.05 + 0.15 * 0.15);
  EXPECT_NEAR(*under_steady_load(tenant, 2, 1).mean_latency_s(), expected, 0.02 * expected);
}

TEST(Queueing, WaitsThatVaryOvertakeEachOther) {
  Tenant tenant = patient_tenant();
  tenant.service = {.cpu_per_request_s = 1e-6,
                    .io_wait_s = 1,
                    .io_cv = 2,
                    .concurrency = 1000,
                    .queue = 1000,
                    .timeout_s = 1e6};
  EXPECT_NEAR(*under_steady_load(tenant, 20, 1).mean_latency_s(), 1, 0.015);
}

TEST(Queueing, ALimitCapsTheThroughputButNotAShortRequestsSpeed) {
  Tenant tenant = test_tenant();
  tenant.service.cpu_per_request_s = 0.01;
  tenant.service.cv = 0;
  tenant.pod.cpu_request = *(tenant.pod.cpu_limit = 500);
  const auto served = [&](double rate) {
    return all_requests(
        run_with_replicas(test_site(1, {tenant}), history_of_rates({rate}, 1000), {1}));
  };
  EXPECT_NEAR(*served(1).mean_latency_s(), pollaczek_khinchine(1, 0.01, 0), 1e-4);
  const RequestCounts overloaded = served(100);
  EXPECT_NEAR(overloaded.offered - overloaded.lost, 50 * 1000, 60);
}

TEST(Queueing, AFullPodLosesAsMM1K) {
  Tenant tenant = patient_tenant();
  tenant.service.queue = 5;
  EXPECT_NEAR(with_exponential_service(tenant, 9).lost / requests_a_run, mm1k_loss(0.9, 5), 0.005);
}

TEST(Queueing, APodWithACorePerSlotWaitsAsMMc) {
  Tenant tenant = patient_tenant();
  tenant.service.concurrency = 3;
  tenant.pod.cpu_limit.reset();
  const double blocking = erlang_b(2.1, 3);
  const double waits = blocking / (1 - 0.7 * (1 - blocking));
  const double expected = 0.1 + waits / (30 - 21);
  EXPECT_NEAR(*with_exponential_service(tenant, 21).mean_latency_s(), expected, 0.025 * expected);
}

// The next three hold for any distribution of CPU time.
TEST(Queueing, SharingOneCoreGivesTheProcessorSharingMean) {
  Tenant tenant = patient_tenant();
  tenant.service.concurrency = 1000;
  EXPECT_NEAR(*on_one_core(tenant, 6).mean_latency_s(), 0.1 / (1 - 0.6), 0.006);
}

TEST(Queueing, SharingOneCoreLosesAsMM1K) {
  Tenant tenant = patient_tenant();
  tenant.service.concurrency = tenant.service.queue = 5;
  const RequestCounts counts = on_one_core(tenant, 9);
  EXPECT_NEAR(counts.lost / counts.offered, mm1k_loss(0.9, 5), 0.005);
}

TEST(Queueing, LeastRequestsWithNoWaitingRoomLosesAsErlangB) {
  Tenant tenant = patient_tenant();
  tenant.service.queue = 1;
  tenant.service.balancer = Balancer::least_requests;
  const RequestCounts counts = under_steady_load(tenant, 40, 5);
  EXPECT_NEAR(counts.lost / counts.offered, erlang_b(4, 5), 0.005);
}

// Every other arrival of a Poisson stream, with no waiting room: a pod that takes one loses those
// of its own that come within the service time d, and Erlang-2 renewal theory counts them.
TEST(Queueing, RoundRobinGivesEachPodErlangArrivals) {
  Tenant tenant = patient_tenant();
  tenant.service.queue = 1;
  tenant.service.cv = 0;
  tenant.service.balancer = Balancer::round_robin;
  const double rate_times_d = 20 * 0.1;
  const double lost_per_answer = rate_times_d / 2 - (1 - std::exp(-2 * rate_times_d)) / 4;
  const RequestCounts counts = under_steady_load(tenant, 20, 2);
  EXPECT_NEAR(counts.lost / counts.offered, lost_per_answer / (1 + lost_per_answer), 0.005);
}

TEST(Queueing, ATimedOutRequestIsLostButUsesItsCpu) {
  Tenant tenant = test_tenant();
  tenant.service.cv = 0;
  tenant.service.timeout_s = 0.05;
  const Recording recording =
      run_with_replicas(test_site(1, {tenant}), history_of_rates({1, 0}, 600), {1});
  const RequestCounts counts = all_requests(recording);
  EXPECT_GT(counts.offered, 500);
  EXPECT_EQ(counts.lost, counts.offered);
  EXPECT_NEAR(all_joules(recording), 50 * 1200 + 25 * 0.1 * counts.offered, 1e-6);
}

TEST(Queueing, TheFastWorldIsCloseUnderSteadyLoad) {
  Site site = test_site(2);
  site.tenants[0].slo.latency_s = 0.4;
  const History history = history_of_rates({24}, 3 * hour_s);
  const std::vector steady{SteadyLoad(site, site.tenants[0], 2)};
  World fast(site, history, all_of_history(history), {.fluid = steady});
  fast.apply(order_replicas({4}));
  const Recording rough = std::move(fast).finish();
  const Recording exact = run_with_replicas(site, history, {4});

  const auto late_share = [](const RequestCounts& counts) { return counts.late / counts.offered; };
  EXPECT_GT(late_share(all_requests(exact)), 0.05);
  EXPECT_NEAR(late_share(all_requests(rough)), late_share(all_requests(exact)), 0.015);
  EXPECT_NEAR(all_joules(rough), all_joules(exact), 0.005 * all_joules(exact));
}

}  // namespace
}  // namespace edgewise
