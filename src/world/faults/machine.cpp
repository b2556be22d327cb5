#include "world/faults/machine.h"

#include <utility>

namespace edgewise {

using HookOutcome = HookObservation::Result;

void Machine::advance(const ActiveFaults& faults, Seconds now) {
  constexpr Seconds node_monitor_grace_s = 50;
  is_dead_ = faults.has(Fault::Kind::server_dies, index_);
  if (power_ == Power::stopping && now >= power_until_) {
    power_ = Power::off;
  } else if (power_ == Power::booting && now >= power_until_ && !is_dead_ &&
             !faults.has(Fault::Kind::boot_hangs, index_)) {
    power_ = Power::on;
  }
  not_ready_at_ = runs_pods() ? never : std::min(not_ready_at_, now + node_monitor_grace_s);
  const bool is_ready = runs_pods() || (is_ready_ && now < not_ready_at_);
  if (std::exchange(is_ready_, is_ready) != is_ready) {
    ready_changed_ = now;
  }
}

HookOutcome Machine::start(Seconds now) {
  using Manner = PowerSwitch::Manner;
  if (power_ == Power::off) {
    power_ = Power::booting;
    power_until_ = now + boot_s_;
    return switch_.manner == Manner::tells_state ? HookOutcome::was_off : HookOutcome::done;
  }
  if (switch_.manner == Manner::tells_state) {
    return HookOutcome::was_on;
  }
  return switch_.manner == Manner::refuses ? HookOutcome::failed : HookOutcome::done;
}

void Machine::call_hook(Hook call, const ActiveFaults& faults, Seconds now) {
  constexpr Seconds hook_timeout_s = 2 * minute_s;
  hook_ = {call, HookOutcome::done, "the hook failed"};
  hook_until_ = now;
  if (faults.has(Fault::Kind::hook_fails, index_)) {
    hook_.result = HookOutcome::failed;
    return;
  }
  if (faults.has(Fault::Kind::hook_lies, index_)) {
    return;
  }
  if (call == Hook::start) {
    hook_.result = start(now);
  } else if (power_ == Power::on) {
    power_ = Power::stopping;
    power_until_ = now + switch_.shutdown_s;
    not_ready_at_ = now + switch_.not_ready_after_s;
  }
  if (faults.has(Fault::Kind::hook_times_out, index_)) {
    hook_.result = HookOutcome::failed;
    hook_until_ = now + hook_timeout_s;
  }
}

HookObservation Machine::last_call(Seconds now) const {
  return now < hook_until_ ? HookObservation{hook_.call, HookOutcome::running} : hook_;
}

}  // namespace edgewise
