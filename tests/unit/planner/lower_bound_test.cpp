#include "planner/evaluate/lower_bound.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "planner/replay/replay.h"
#include "planner/replay/score.h"
#include "support/sites.h"

namespace edgewise {
namespace {

double bound_joules(const Site& site, const std::vector<std::optional<double>>& rates) {
  const History history = history_of_rates(rates, minute_s);
  return lower_bound_kwh(site, history, all_of_history(history), 0) * joules_per_kwh;
}

TEST(LowerBound, PaysForEnoughServersAndTheirWork) {
  Site site = test_site(3);
  site.tenants[0].slo.loss = 0;
  // 0, 2 and 9 cores: one server, one, and three.
  EXPECT_NEAR(bound_joules(site, {0, 20, 90}), 60 * (5 * 50 + 4 * 2 + 11 * 25), 1e-6);
}

TEST(LowerBound, DropsWorkWhereThatSavesAServer) {
  Site site = test_site(2);
  site.tenants[0].slo = {.within = 0.9, .loss = 0.05};
  // 5% of 4.4 + 3.6 cores is just the 0.4 that spills onto the second server.
  EXPECT_NEAR(bound_joules(site, {44, 36}), 60 * (2 * 50 + 2 * 2 + 7.6 * 25), 1e-6);
}

TEST(LowerBound, IsBelowEveryReplayOfASiteWithNothingToSave) {
  Site site = test_site(1);
  site.tenants[0].slo = {.latency_s = 5, .within = 1, .loss = 0};
  const History history = history_of_rates({2}, 600);
  const Window window = all_of_history(history);
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    const Recording recording = replay(site, history, window, current_policy(site), {.seed = seed});
    const double above =
        score_of(site, recording, window).energy_kwh / lower_bound_kwh(site, history, window);
    EXPECT_TRUE(above > 1 && above < 1.03) << above;
  }
}

// The least energy for a minute's work, over every set of servers, the most efficient cores first.
double brute_force_joules(Site site, double cores) {
  const auto slope = [](const Server& server) {
    return (server.power.peak - server.power.idle) / to_cores(server.all_cpu());
  };
  std::ranges::sort(site.servers, {}, slope);
  double least = never;
  for (unsigned on = 1; on < 1U << site.servers.size(); ++on) {
    double left = cores;
    Watts watts = 0;
    for (std::size_t index = 0; index < site.servers.size(); ++index) {
      const Server& server = site.servers[index];
      const bool is_on = (on >> index & 1U) != 0;
      const double busy = is_on ? std::min(left, to_cores(server.capacity.cpu)) : 0;
      watts += is_on ? server.power.idle + busy * slope(server) : server.power.standby;
      left -= busy;
    }
    least = left < 1e-9 ? std::min(least, watts * minute_s) : least;
  }
  return least;
}

RC_GTEST_PROP(LowerBound, IsNeverAboveTheOptimumOnMixedServers, ()) {
  Site site = test_site(4);
  site.tenants[0].slo = {.within = 0.8, .loss = 0.2};
  for (Server& server : site.servers) {
    server.capacity.cpu = *rc::gen::element(2000, 4000, 8000);
    server.power = {.idle = *rc::gen::element(10.0, 40.0, 90.0),
                    .peak = *rc::gen::element(100.0, 250.0),
                    .standby = *rc::gen::element(0.0, 5.0)};
  }
  const double first = *rc::gen::resize(100, rc::gen::inRange(0, 80)) / 10.0;
  const double second = *rc::gen::resize(100, rc::gen::inRange(0, 80)) / 10.0;
  const double droppable = 0.2 * (first + second);
  for (int tenths = 0; tenths <= 10; ++tenths) {
    const double from_first = droppable * tenths / 10;
    const double possible =
        brute_force_joules(site, std::max(0.0, first - from_first)) +
        brute_force_joules(site, std::max(0.0, second - (droppable - from_first)));
    RC_ASSERT(bound_joules(site, {10 * first, 10 * second}) <= possible + 1e-6);
  }
}

}  // namespace
}  // namespace edgewise
