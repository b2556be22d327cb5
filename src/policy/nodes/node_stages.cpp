#include "policy/nodes/node_stages.h"

#include <fmt/format.h>

#include <cmath>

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
  return time - mark.stopped_at < options_->shutdown_timeout_s;
}

bool NodeStages::is_draining(std::size_t node) const {
  return orders_->mark(node).stage == Stage::draining && !orders_->seen(node).is_paused;
}

bool NodeStages::can_start(std::size_t node, bool pod_waits) const {
  const NodeObservation& seen = orders_->seen(node);
  const PowerMark& mark = orders_->mark(node);
  const Seconds retry_at =
      pod_waits ? std::min(mark.retry_at, mark.since + PowerMark::first_pause_s) : mark.retry_at;
  return options_->takes_servers_out && mark.is_down() && now_ >= retry_at && !seen.is_paused &&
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
  } else if (can_start(node, pod_waits)) {
    boot(node, why);
  } else {
    return false;
  }
  return true;
}

void NodeStages::stop(std::size_t node) {
  PowerMark mark = orders_->mark(node).moved_to(Stage::off, now_);
  mark.stopped_at = now_;
  orders_->note(node, std::move(mark), "Stopping", "it is empty, and is being switched off").hook =
      Hook::stop;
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
    orders_->note(node, seen.mark.cleared(), "BackOn", "it is Ready, and is uncordoned");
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
    if (!mark.was_ready || waited_s >= boot_s(node)) {
      orders_->note(node, mark.was_ready ? mark.moved_to(Stage::still_on, now_) : mark.cleared(),
                    "BackOn", "it is Ready, and is uncordoned");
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
  if (mark.stage == Stage::still_on && !seen.is_ready && !seen.is_cordoned) {
    boot(node, "it has gone off after all, while it was in use").stopped_at = now_;
  } else if (mark.since != -never && now_ > mark.retry_at &&
             now_ - mark.since > (mark.failures > 0 ? day_s : options_->shutdown_timeout_s)) {
    orders_->write(node, mark.cleared());
  }
}

void NodeStages::follow(std::size_t node) {
  const NodeObservation& seen = orders_->seen(node);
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
      if (!seen.is_cordoned) {
        orders_->fail(node, Stage::on, now_, "DrainCalledOff", "someone uncordoned it");
      } else if (!seen.is_ready) {
        orders_->fail(node, Stage::on, now_, "DrainFailed", "it is not Ready");
      }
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
