#include "policy/nodes/node_stages.h"

#include <fmt/format.h>

#include <cmath>

#include "policy/nodes/wake_tests.h"

namespace edgewise {

using Stage = PowerMark::Stage;
using HookResult = HookObservation::Result;

Seconds NodeStages::boot_s(std::size_t node) const {
  constexpr Seconds unknown_boot_s = 5 * minute_s;
  return node < site_->servers.size() ? site_->servers[node].boot_s.value_or(unknown_boot_s)
                                      : unknown_boot_s;
}

// The time for a retry. It is after this step, so that another server may be started instead.
Seconds NodeStages::soon() const {
  return now_ + std::max(site_->metrics.interval_s / 2, 5.0);
}

bool NodeStages::may_be_shutting_down(const PowerMark& mark, Seconds time) const {
  return mark.stage != Stage::drained && time - mark.stopped_at < options_->shutdown_timeout_s;
}

bool NodeStages::is_draining(std::size_t node) const {
  return orders_->mark(node).stage == Stage::draining && !orders_->seen(node).is_paused;
}

bool NodeStages::is_drained(std::size_t node) const {
  return orders_->mark(node).stage == Stage::drained && !orders_->seen(node).is_paused;
}

bool NodeStages::can_start(std::size_t node, bool pod_waits) const {
  const NodeObservation& seen = orders_->seen(node);
  const PowerMark& mark = orders_->mark(node);
  const Seconds retry_at =
      pod_waits ? std::min(mark.retry_at, mark.since + PowerMark::first_pause_s) : mark.retry_at;
  const bool has_the_means = mark.stage == Stage::drained
                                 ? options_->takes_servers_out
                                 : mark.is_down() && options_->switches_power();
  return has_the_means && now_ >= retry_at && !seen.is_paused &&
         seen.hook.result != HookResult::running;
}

PowerMark& NodeStages::boot(std::size_t node, std::string_view why) {
  PowerMark mark = orders_->mark(node).moved_to(Stage::booting, now_);
  mark.was_ready = orders_->seen(node).is_ready;
  NodeOrder& order = orders_->note(node, std::move(mark), "Starting", std::string(why));
  order.hook = Hook::start;
  return order.mark;
}

bool NodeStages::start(std::size_t node, std::string_view why, bool pod_waits) {
  if (options_->takes_servers_out && is_draining(node) && pod_waits) {
    // The drain itself may be why the pod waits, so it is not tried again at once.
    orders_->fail(node, Stage::on, now_, "DrainFailed", why);
  } else if (options_->takes_servers_out && is_draining(node)) {
    orders_->note(node, orders_->mark(node).cleared(), "Uncordoned",
                  fmt::format("it stays on: {}", why));
  } else if (!can_start(node, pod_waits)) {
    return false;
  } else if (orders_->mark(node).stage == Stage::drained) {
    orders_->note(node, orders_->mark(node).cleared(), "Uncordoned",
                  fmt::format("it would have been started: {}", why));
  } else {
    boot(node, why);
  }
  return true;
}

void NodeStages::stop(std::size_t node) {
  const Stage stage = options_->leaves_power_on ? Stage::drained : Stage::off;
  PowerMark mark = orders_->mark(node).moved_to(stage, now_);
  mark.stopped_at = now_;
  if (stage == Stage::drained) {
    orders_->note(node, std::move(mark), "Drained", "it is empty, and would now be switched off");
    return;
  }
  const char* message = mark.wake.result == WakeTest::Result::passed
                            ? "it is empty, and is being switched off"
                            : "it is empty, and is being switched off for its wake test";
  orders_->note(node, std::move(mark), "Stopping", message).hook = Hook::stop;
}

void NodeStages::put_back_to_work(std::size_t node) {
  const NodeObservation& seen = orders_->seen(node);
  const PowerMark& mark = seen.mark;
  PowerMark next = mark.cleared();
  if (mark.stage == Stage::booting && mark.since - mark.stopped_at >= longest_time_off_s) {
    next.since = now_;
    next.retry_at = now_ + time_for_patches_s;
  }
  NodeOrder& order =
      orders_->note(node, std::move(next), "BackOn", "it is Ready, and is uncordoned");

  // A start that was repeated may have come while the server was shutting down, and been missed.
  const bool is_timed = mark.stage == Stage::booting && node < site_->servers.size() &&
                        (mark.repeated_at == -never ||
                         mark.since - mark.stopped_at >= site_->servers[node].shutdown_s);
  // The kubelet's clock stamped the condition. A stamp from before the last steps means that this
  // clock is behind, or that no copy was looking.
  const bool is_stamp_sound = now_ - seen.ready_changed <= 2 * site_->metrics.interval_s + 10;
  if (is_timed && is_stamp_sound) {
    order.mark.wake.boot_s = std::max(0.0, std::min(seen.ready_changed, now_) - mark.since);
  }
  if (mark.wake.result == WakeTest::Result::under_way &&
      order.mark.wake.result == WakeTest::Result::passed) {
    order.notice->code = "WakeTestPassed";
    order.notice->message = "it came back, and may now be left off";
  }
}

// Tells whether the hook's answer has settled what becomes of the node.
bool NodeStages::follow_hook(std::size_t node) {
  const NodeObservation& seen = orders_->seen(node);
  const PowerMark& mark = seen.mark;
  const auto& [call, result, failure] = seen.hook;
  if (call == Hook::stop && mark.stage == Stage::off && result == HookResult::failed) {
    orders_->fail(node, Stage::still_on, now_, "HookFailed", failure);
    return true;
  }
  // A repeated start finds the power on if the first one took effect.
  const bool is_first_start =
      call == Hook::start && mark.stage == Stage::booting && mark.repeated_at == -never;
  if (!is_first_start || (seen.is_ready && !mark.was_ready)) {
    return false;
  }
  if ((result == HookResult::failed || result == HookResult::was_on) &&
      may_be_shutting_down(mark, mark.since)) {
    PowerMark off = mark.moved_to(Stage::off, mark.stopped_at);
    off.retry_at = soon();
    orders_->note(
        node, std::move(off), "StartPutOff",
        fmt::format("{}; it may still be shutting down, and can be started once it is off",
                    result == HookResult::failed ? failure : "its power is on"));
    return true;
  }
  if (result == HookResult::failed) {
    orders_->fail(node, Stage::lost, now_, "HookFailed", failure);
    return true;
  }
  return false;
}

void NodeStages::follow_stop(std::size_t node) {
  const NodeObservation& seen = orders_->seen(node);
  if (!seen.is_ready) {
    return;
  }
  if (seen.ready_changed > seen.mark.since && seen.hook.call == Hook::start) {
    put_back_to_work(node);
  } else if (seen.ready_changed > seen.mark.since) {
    orders_->fail(node, Stage::on, now_, "StartedByOthers", "someone switched it on");
  } else if (now_ - seen.mark.since > options_->shutdown_timeout_s) {
    orders_->fail(node, Stage::still_on, now_, "DidNotStop", "it is still Ready; check the hook");
  }
}

// The copy that wrote the mark may have died before it called the hook. And a hook that does not
// tell the power state cannot show whether a server that was shutting down took any notice.
bool NodeStages::may_have_missed_its_start(const NodeObservation& seen) const {
  const PowerMark& mark = seen.mark;
  return seen.hook.call != Hook::start ||
         (seen.hook.result != HookResult::was_off &&
          may_be_shutting_down(mark, std::max(mark.since, mark.repeated_at)));
}

// A node that was told to stop moments before may still be shutting down. So its old Ready counts
// only after a boot's time, and even then it is watched.
void NodeStages::follow_boot(std::size_t node) {
  constexpr Seconds shortest_wait_s = 15;
  const NodeObservation& seen = orders_->seen(node);
  PowerMark mark = seen.mark;
  const Seconds waited_s = now_ - mark.since;
  if (mark.was_ready && !seen.is_ready) {
    if (may_have_missed_its_start(seen)) {
      boot(node, "it may have been shutting down when it was started").repeated_at = now_;
    } else {
      mark.was_ready = false;
      orders_->write(node, std::move(mark));
    }
  } else if (seen.is_ready) {
    if (!mark.was_ready) {
      put_back_to_work(node);
    } else if (waited_s >= boot_s(node)) {
      orders_->note(node, mark.moved_to(Stage::still_on, now_), "BackOn",
                    "it is Ready, and is uncordoned");
    }
  } else if (mark.stage == Stage::lost) {
    return;
  } else if (waited_s > 3 * boot_s(node) + 10 && seen.hook.call == Hook::start) {
    const std::string why =
        fmt::format("it is not Ready after {}", format_duration(std::round(waited_s)));
    if (may_have_missed_its_start(seen)) {
      mark = mark.moved_to(Stage::lost, now_);
      mark.retry_at = soon();
      orders_->alarm(node, std::move(mark), "DidNotStart", why);
    } else {
      orders_->fail(node, Stage::lost, now_, "DidNotStart", why);
    }
  } else if (may_have_missed_its_start(seen) &&
             now_ - std::max(mark.since, mark.repeated_at) >=
                 std::max(shortest_wait_s, 1.25 * boot_s(node) + site_->metrics.interval_s)) {
    mark.repeated_at = now_;
    // If the hook was never called, the time allowed for the boot starts now.
    mark.since = seen.hook.call == Hook::start ? mark.since : now_;
    orders_->note(node, std::move(mark), "Starting", "it may have missed its start").hook =
        Hook::start;
  }
}

void NodeStages::follow_use(std::size_t node) {
  const NodeObservation& seen = orders_->seen(node);
  const PowerMark& mark = seen.mark;
  if (mark.stage == Stage::still_on && !seen.is_ready && !seen.is_cordoned &&
      options_->switches_power()) {
    boot(node, "it has gone off after all, while it was in use").stopped_at = now_;
  } else if (mark.since != -never && now_ > mark.retry_at &&
             now_ - mark.since > (mark.failures > 0 ? day_s : options_->shutdown_timeout_s)) {
    orders_->write(node, mark.cleared());
  }
}

void NodeStages::follow_drain(std::size_t node) {
  const NodeObservation& seen = orders_->seen(node);
  if (!seen.is_cordoned) {
    orders_->fail(node, Stage::on, now_, "DrainCalledOff", "someone uncordoned it");
  } else if (!seen.is_ready) {
    orders_->fail(node, Stage::on, now_, "DrainFailed", "it is not Ready");
  } else if (seen.mark.stage == Stage::drained && options_->switches_power()) {
    // Several may be drained, and they must go off one at a time.
    orders_->note(node, seen.mark.cleared(), "Uncordoned", "it was drained by a run without power");
  }
}

void NodeStages::follow(std::size_t node) {
  const NodeObservation& seen = orders_->seen(node);
  // Without the hook, all that can be done for a node that was switched is to see it come back.
  if (seen.mark.is_switched() && !seen.is_ready && !options_->switches_power()) {
    return;
  }
  if (seen.mark.is_blank() || seen.is_paused || seen.hook.result == HookResult::running ||
      follow_hook(node)) {
    return;
  }
  switch (seen.mark.stage) {
    case Stage::on:
    case Stage::still_on:
      follow_use(node);
      break;
    case Stage::draining:
    case Stage::drained:
      follow_drain(node);
      break;
    case Stage::off:
      follow_stop(node);
      break;
    case Stage::booting:
    case Stage::lost:
      follow_boot(node);
      break;
  }
  // Writing the mark also puts back the cordon and the label that go with it.
  if (orders_->mark(node).is_switched() && (!seen.is_cordoned || seen.counts_as_disrupted)) {
    orders_->write(node, orders_->mark(node));
  }
}

}  // namespace edgewise
