#include "policy/nodes/wake_tests.h"

#include <fmt/format.h>

#include <cmath>

namespace edgewise {

using Stage = PowerMark::Stage;

WakeTest::Result wake_result_after(const PowerMark& before, const PowerMark& after,
                                   const NodeObservation& seen) {
  using enum WakeTest::Result;
  const bool is_stopped = before.stage == Stage::draining && after.stage == Stage::off;
  const bool did_not_start = after.stage == Stage::lost && after.failures > before.failures;
  // The hook may then have stopped another machine, and must not be told to again.
  const bool did_not_stop = before.stage == Stage::off && after.stage == Stage::still_on;
  const bool was_started = before.stage == Stage::booting || seen.hook.call == Hook::start;
  const bool has_woken = before.is_switched() && after.stage == Stage::on && was_started &&
                         seen.is_ready && !before.was_ready;
  switch (before.wake.result) {
    case untested:
      if (is_stopped || did_not_start) {
        return is_stopped ? under_way : failed;
      }
      return has_woken && before.failures == 0 ? passed : untested;
    case under_way:
      if (did_not_stop || did_not_start || has_woken) {
        return has_woken ? passed : failed;
      }
      // A node that was needed again before it went off, or that someone else started, has shown
      // nothing.
      return after.is_switched() ? under_way : untested;
    case passed:
      return did_not_start ? untested : passed;
    case failed:
      break;
  }
  return failed;
}

bool is_on_for_patches(const PowerMark& mark, Seconds now) {
  return mark.stage == Stage::on && mark.failures == 0 && now < mark.retry_at;
}

WakeTests::WakeTests(const Site& site, std::span<const NodeObservation> nodes, Seconds now)
    : site_(&site), nodes_(nodes) {
  bool is_changing = false;
  for (std::size_t server = 0; server < site.servers.size(); ++server) {
    const PowerMark& mark = nodes[server].mark;
    if (nodes[server].is_paused || mark.is_blank()) {
      continue;
    }
    is_test_under_way_ |= mark.wake.result == WakeTest::Result::under_way;
    const bool may_yet_go_off = mark.stage == Stage::still_on && now < mark.retry_at;
    is_failed_node_away_ |=
        mark.wake.result == WakeTest::Result::failed && (mark.is_switched() || may_yet_go_off);
    is_changing |= mark.keeps_cordoned() && !mark.is_down();
    if (is_on_for_patches(mark, now)) {
      on_for_patches_ = server;
    } else if (mark.stage == Stage::off && now - mark.stopped_at >= longest_time_off_s) {
      due_for_patches_ = due_for_patches_.value_or(server);
    }
  }
  // One at a time, as each costs energy and may make another server's pods move.
  if (is_changing || on_for_patches_) {
    due_for_patches_.reset();
  }
}

std::string_view WakeTests::why_it_stays_on(std::size_t server) const {
  const WakeTest::Result result = nodes_[server].mark.wake.result;
  if (result == WakeTest::Result::failed) {
    return "it failed its wake test";
  }
  if (result == WakeTest::Result::untested && is_failed_node_away_) {
    return "it is untested, and a server that failed its wake test is not back";
  }
  if (result == WakeTest::Result::untested && is_test_under_way_) {
    return "it is untested, and another server's wake test is under way";
  }
  if (on_for_patches_ == server) {
    return "it was off for a week, and is on for an hour for its patches";
  }
  // A like server may go off in its place, and so they take turns. Any other would be swapped back.
  if (on_for_patches_ && site_->servers[*on_for_patches_].group != site_->servers[server].group &&
      nodes_[server].mark.stage != Stage::draining) {
    return "a server of another kind is on only for its patches";
  }
  return "";
}

std::string_view WakeTests::why_it_is_started(std::size_t server) const {
  const NodeObservation& seen = nodes_[server];
  if (!seen.mark.is_down() || seen.is_ready) {
    return "";
  }
  if (seen.mark.wake.result == WakeTest::Result::under_way) {
    return "it has gone off, and its wake test is to show that it comes back";
  }
  if (seen.mark.wake.result == WakeTest::Result::failed) {
    return "it failed its wake test, and is tried again";
  }
  return due_for_patches_ == server ? "it has been off for a week" : "";
}

void WakeTests::report_problems(std::size_t server, std::vector<Notice>& problems) const {
  const NodeObservation& seen = nodes_[server];
  const WakeTest& wake = seen.mark.wake;
  if (wake.result == WakeTest::Result::failed) {
    const std::string remedy =
        seen.mark.is_switched() && !seen.is_paused
            ? fmt::format(
                  "no other is tested until it is back, or until `kubectl annotate node {} "
                  "edgewise/paused=true`",
                  seen.name)
            : fmt::format(
                  "mend it or its hook, or raise its `boot` if it was only slow, and have it "
                  "tested again with "
                  "`kubectl annotate node {} edgewise/wake-test-`",
                  seen.name);
    problems.push_back(
        {Notice::About::node, server, "WakeTestFailed",
         "it did not go off and come back when told to, and is not switched off again; " + remedy});
  }
  const std::optional<Seconds> planned_s = site_->servers[server].boot_s;
  if (wake.boot_s && planned_s && *wake.boot_s > 1.25 * *planned_s + 10) {
    problems.push_back(
        {Notice::About::node, server, "SlowBoot",
         fmt::format("it took {} to boot, and the plan counts on {}; raise its `boot`, as "
                     "`edgewise init --update` does, and plan again",
                     format_duration(std::round(*wake.boot_s)), format_duration(*planned_s))});
  }
}

}  // namespace edgewise
