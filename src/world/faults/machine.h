#pragma once

#include "model/observation.h"
#include "world/faults/fault_scenario.h"

namespace edgewise {

// A server, its power switch, and whether Kubernetes takes its node to be Ready.
class Machine {
 public:
  enum class Power : std::uint8_t { on, stopping, off, booting };

  Machine(const FaultScenario& scenario, std::size_t index)
      : switch_(scenario.power_switch),
        index_(index),
        boot_s_(scenario.site.servers[index].boot_s.value_or(0)) {}

  void advance(const ActiveFaults& faults, Seconds now);
  void call_hook(Hook call, const ActiveFaults& faults, Seconds now);
  HookObservation last_call(Seconds now) const;
  void forget_call() { hook_ = {}; }  // the process that made it has died

  Power power() const { return power_; }
  bool runs_pods() const { return power_ == Power::on && !is_dead_; }
  bool is_ready() const { return is_ready_; }
  Seconds ready_changed() const { return ready_changed_; }

 private:
  HookObservation::Result start(Seconds now);

  PowerSwitch switch_;
  std::size_t index_;
  Seconds boot_s_;
  Power power_ = Power::on;
  Seconds power_until_ = never;
  bool is_dead_ = false;
  bool is_ready_ = true;
  Seconds ready_changed_ = -never;
  Seconds not_ready_at_ = never;
  HookObservation hook_;
  Seconds hook_until_ = 0;
};

}  // namespace edgewise
