// Workloads that are no tenant's, under the whole controller.
#include <gmock/gmock.h>

#include "planner/replay/replay.h"
#include "planner/replay/score.h"
#include "policy/power/recurring_pods.h"
#include "policy/scale/static.h"
#include "support/sites.h"

namespace edgewise {
namespace {

// A count for each hour.
Demand hourly_pods(int days, const std::function<double(int day, int hour)>& pods) {
  std::vector<std::optional<double>> counts;
  counts.reserve(24 * static_cast<std::size_t>(days));
  for (int hour = 0; hour < 24 * days; ++hour) {
    counts.emplace_back(pods(hour / 24, hour % 24));
  }
  return history_of_rates(counts, hour_s).demand[0];
}

// The history starts on a Thursday. The job needs a server to itself.
class JobBesideATenant : public testing::Test {
 protected:
  JobBesideATenant() {
    site.other_pods = {{.name = "job", .pod = {.cpu_request = 4000}, .cpu_use = 4000}};
    site.metrics.interval_s = 60;
  }
  void happens(int days, const std::function<double(int day, int hour)>& pods) {
    history = history_of_rates({0.01}, days * day_s);
    history.other_pods = {hourly_pods(days, pods)};
  }
  Json recurring() const { return RecurringPods::fit(site, history); }
  Score score_with(const Json& expected) const {
    Policy policy = policy_with_scalers(site, {static_choice(1)});
    policy.power = {"reactive",
                    {{"headroom_servers", 0}, {"delay_s", 300}, {"thrift", "per-core"}}};
    policy.power.settings["recurring"] = expected;
    const Window window{.start = hour_s, .end = history.length_s};
    return score_of(site, replay(site, history, window, policy, {}), window);
  }

  Site site = test_site(3);
  History history;
};

TEST_F(JobBesideATenant, AServerIsReadyForANightlyJobAndOffOtherwise) {
  happens(3, [](int /*day*/, int hour) { return hour == 3 ? 1 : 0; });
  const Score surprised = score_with({});
  EXPECT_NEAR(surprised.other_pods[0].pending_hours, 3 * 120 / hour_s, 1e-9);  // three boots

  const Score prepared = score_with(recurring());
  EXPECT_EQ(prepared.other_pods[0].pending_hours, 0);
  EXPECT_NEAR(prepared.other_pods[0].pod_hours, 3, 1e-6);
  EXPECT_EQ(prepared.power_cycles, 3);
  EXPECT_NEAR(prepared.server_hours, prepared.hours + 3, 1);
}

TEST_F(JobBesideATenant, WhatHappenedOnceDoesNotRecur) {
  happens(5, [](int day, int hour) { return day == 2 && hour == 3 ? 1 : 0; });
  EXPECT_TRUE(recurring().empty());
}

TEST_F(JobBesideATenant, AWeeklyJobRecursOnItsDay) {
  happens(14, [](int day, int hour) { return day % 7 == 3 && hour == 3 ? 2 : 0; });
  const int sunday_at_three = (6 * 24 + 3) * 60;
  EXPECT_EQ(
      recurring()["job"],
      Json::array(
          {{{"from_minute", sunday_at_three}, {"to_minute", sunday_at_three + 60}, {"pods", 2}}}));
}

TEST_F(JobBesideATenant, ItRecursByTheSitesClock) {
  site.timezone = "Asia/Tokyo";
  happens(3, [](int /*day*/, int hour) { return hour == 3 ? 1 : 0; });
  EXPECT_EQ(recurring()["job"][0]["from_minute"], 12 * 60);
  EXPECT_EQ(score_with(recurring()).other_pods[0].pending_hours, 0);
}

}  // namespace
}  // namespace edgewise
