#include "live/observe/shadow_replay.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "policy/scale/static.h"
#include "support/sites.h"

namespace edgewise {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// One pod on three servers. At two requests a second it is a queue whose mean latency is known:
// 100 ms of CPU, and by Pollaczek and Khinchine 15.6 ms of waiting.
class ShadowReplays : public testing::Test {
 protected:
  ShadowReplays() {
    plan.as_written = plan.site = test_site(3);
    plan.policy = policy_with_scalers(plan.site, {static_choice(1)});
    plan.policy.power = {"reactive",
                         {{"headroom_servers", 0}, {"delay_s", 300}, {"thrift", "per-core"}}};
  }

  void add_hours(int hours, Seconds latency_s = 0.1156, double late = 0) {
    const LiveInterval::OfTenant tenant{.rate = 2,
                                        .requests = {.offered = 30,
                                                     .within = 30 - late,
                                                     .late = late,
                                                     .latency_sum_s = 30 * latency_s},
                                        .has_latency = true};
    intervals.insert(intervals.end(), std::size_t{240} * hours, {.tenants = {tenant}});
  }

  ShadowOutcome outcome_from(Seconds counted_until = 0) const {
    return replay_intervals(plan, intervals, start, counted_until, false).value();
  }

  // Live time is long after the plan's history began, and on no whole minute.
  static constexpr Seconds start = 400 * day_s + 17.25;
  StandalonePlan plan;
  std::deque<LiveInterval> intervals;
};

TEST_F(ShadowReplays, TellWhichServersWouldBeOffAndWhatThatSaves) {
  add_hours(2);
  const ShadowOutcome whole = outcome_from();
  EXPECT_THAT(whole.is_off, ElementsAre(false, true, true));
  EXPECT_LT(whole.saved.joules, 2 * 48 * (2 * hour_s - 300));
  EXPECT_NEAR(outcome_from(start + hour_s).saved.joules, 2 * 48 * hour_s, 1e-3);
}

TEST_F(ShadowReplays, HaveEveryServerOnWhileThereIsNoData) {
  add_hours(1);
  intervals.insert(intervals.end(), 40, {.tenants = {{}}});
  EXPECT_THAT(outcome_from().is_off, ElementsAre(false, false, false));
}

TEST_F(ShadowReplays, FindNoDriftInALatencyThatIsAsTheoryHasIt) {
  add_hours(1);
  EXPECT_THAT(outcome_from().drifts, ElementsAre(""));
}

TEST_F(ShadowReplays, FindAServiceThatHasBecomeSlower) {
  add_hours(5);
  add_hours(1, 0.18);
  EXPECT_THAT(outcome_from().drifts, ElementsAre(HasSubstr("its mean latency is 180 ms")));
}

TEST_F(ShadowReplays, FindLateRequestsThatTheModelLacks) {
  add_hours(1, 0.1156, 1.5);
  EXPECT_THAT(outcome_from().drifts, ElementsAre(HasSubstr("5.00% of its requests are late")));
}

TEST_F(ShadowReplays, EndWhenTheyAreCancelled) {
  add_hours(3);
  EXPECT_FALSE(replay_intervals(plan, intervals, start, 0, true));
}

}  // namespace
}  // namespace edgewise
