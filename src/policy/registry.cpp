#include "policy/registry.h"

namespace edgewise {

// Each is defined in its method's file. In the lists below, order matters: where methods tie, the
// earlier one wins.
ScalingMethod static_scaling();
ScalingMethod hpa_scaling();
ScalingMethod tuned_hpa_scaling();
ScalingMethod kpa_scaling();
ScalingMethod forecast_scaling();
ScalingMethod mdp_scaling();
ScalingMethod per_server_scaling();
ScalingMethod kept_scaling();
ScalingMethod dqn_scaling();  // these three, in agent.cpp
ScalingMethod a2c_scaling();
ScalingMethod ppo_scaling();
SharingMethod preemptive_sharing();
SharingMethod equal_sharing();
SharingMethod conservative_sharing();
SharingMethod quota_sharing();
SharingMethod lending_sharing();
SharingMethod price_sharing();
OvercommitMethod no_overcommit();
OvercommitMethod normal_overcommit();
OvercommitMethod empirical_overcommit();
OvercommitMethod searched_overcommit();
PowerMethod always_on_power();
PowerMethod reactive_power();
PowerMethod forecast_power();

const std::vector<ScalingMethod>& scaling_methods() {
  static const std::vector methods{tuned_hpa_scaling(),  hpa_scaling(),      static_scaling(),
                                   kpa_scaling(),        forecast_scaling(), mdp_scaling(),
                                   per_server_scaling(), dqn_scaling(),      a2c_scaling(),
                                   ppo_scaling(),        kept_scaling()};
  return methods;
}

const std::vector<SharingMethod>& sharing_methods() {
  static const std::vector methods{preemptive_sharing(), equal_sharing(),   conservative_sharing(),
                                   quota_sharing(),      lending_sharing(), price_sharing()};
  return methods;
}

const std::vector<OvercommitMethod>& overcommit_methods() {
  static const std::vector methods{no_overcommit(), normal_overcommit(), empirical_overcommit(),
                                   searched_overcommit()};
  return methods;
}

const std::vector<PowerMethod>& power_methods() {
  static const std::vector methods{always_on_power(), reactive_power(), forecast_power()};
  return methods;
}

const SiteFitting& site_fitting_of(const Policy& policy) {
  const auto own = std::ranges::find_if(policy.scale, [](const Choice& scale) {
    return scaler_of(scale).site_fitting != &independent_scalers;
  });
  return own == policy.scale.end() ? independent_scalers : *scaler_of(*own).site_fitting;
}

Policy refitted(const SitePast& past, Policy policy) {
  for (const ScalingMethod& method : scaling_methods()) {
    if (std::ranges::count(policy.scale, method.name, &Choice::method) > 0) {
      policy = method.site_fitting->refitted(past, std::move(policy));
    }
  }
  return policy;
}

RequestMetrics metrics_read_by(const Policy& policy, std::size_t tenant) {
  const ScalingMethod& scaler = scaler_of(policy.scale[tenant]);
  return std::max({scaler.needs_controller ? scaler.reads : RequestMetrics::none,
                   method_named(sharing_methods(), policy.share.method).reads,
                   method_named(power_methods(), policy.power.method).reads});
}

}  // namespace edgewise
