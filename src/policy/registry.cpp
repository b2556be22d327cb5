#include "policy/registry.h"

namespace edgewise {

// Each is defined in the file of its name.
ScalingMethod static_scaling();
ScalingMethod hpa_scaling();
ScalingMethod tuned_hpa_scaling();
ScalingMethod dqn_scaling();  // these three, in agent.cpp
ScalingMethod a2c_scaling();
ScalingMethod ppo_scaling();
SharingMethod preemptive_sharing();
OvercommitMethod no_overcommit();
PowerMethod always_on_power();
PowerMethod reactive_power();

const std::vector<ScalingMethod>& scaling_methods() {
  static const std::vector methods{tuned_hpa_scaling(), hpa_scaling(), static_scaling(),
                                   dqn_scaling(),       a2c_scaling(), ppo_scaling()};
  return methods;
}

const std::vector<SharingMethod>& sharing_methods() {
  static const std::vector methods{preemptive_sharing()};
  return methods;
}

const std::vector<OvercommitMethod>& overcommit_methods() {
  static const std::vector methods{no_overcommit()};
  return methods;
}

const std::vector<PowerMethod>& power_methods() {
  static const std::vector methods{always_on_power(), reactive_power()};
  return methods;
}

}  // namespace edgewise
