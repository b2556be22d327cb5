// `tuned-hpa`: an HPA whose target, minimum, stabilisation windows and growth policy are searched.
#include <algorithm>
#include <array>

#include "policy/scale/hpa.h"
#include "policy/tuning/scaler_tuning.h"

namespace edgewise {
namespace {

constexpr std::array down_windows_s{0, 30, 60, 120, 300, 600, 900, 1800, 3600};
constexpr std::array up_windows_s{0, 30, 60};
// What may be added in 15 s: so many pods or such a percentage, whichever is more.
constexpr std::array<std::pair<int, int>, 4> growth_limits{{{1, 10}, {2, 30}, {4, 100}, {16, 900}}};
constexpr int default_growth = 2;

// In percent, highest first.
std::vector<int> targets_to_try(const TenantPast& past, double safe_load) {
  const Tenant& tenant = past.tenant();
  const double cores = highest_target_cores(past.site(), tenant, safe_load);
  const double highest = std::clamp<double>(100 * cores / to_cores(tenant.pod.nominal_cpu()), 1,
                                            highest_target_percent);
  std::vector<int> targets{static_cast<int>(highest)};
  while (targets.back() > std::max(1.0, highest / 10)) {
    targets.push_back(static_cast<int>(targets.back() * 0.98));
  }
  return targets;
}

Json fit_tuned_hpa(const TenantPast& past, const ScalingGoal& goal) {
  enum Parameter : std::uint8_t { down_window, up_window, growth };
  const ScalerTuning tuning(past, goal);
  const std::vector<int> targets = targets_to_try(past, tuning.highest_safe_load());
  const auto settings = [&](const ParameterSearch::Setting& setting) {
    HpaBehavior behavior;
    behavior.down.window_s = down_windows_s[setting.parameters[down_window]];
    behavior.up.window_s = up_windows_s[setting.parameters[up_window]];
    const auto [pods, percent] = growth_limits[setting.parameters[growth]];
    behavior.up.policies = {{HpaPolicy::Kind::pods, pods}, {HpaPolicy::Kind::percent, percent}};
    return hpa_settings(targets[setting.safety], 1, behavior);
  };
  return tuning.fit(
      {.method = "tuned-hpa",
       .value_counts = {down_windows_s.size(), up_windows_s.size(), growth_limits.size()},
       .safety_levels = static_cast<int>(targets.size()),
       .starting_points = {{4, 0, default_growth}, {2, 0, default_growth}, {7, 0, default_growth}},
       .settings = settings});
}

Json hpa_with_caution(const Tenant& tenant, Json settings, const Caution& caution) {
  const double target = settings["target_percent"].get<double>() / caution.at_a_load;
  settings["target_percent"] = std::max(1, static_cast<int>(target));
  settings["min_replicas"] = caution.raised_minimum(settings["min_replicas"], tenant);
  return settings;
}

}  // namespace

ScalingMethod tuned_hpa_scaling() {
  ScalingMethod method = scaling_by_hpa(
      "tuned-hpa", "an HPA with its target, minimum and windows tuned", fit_tuned_hpa);
  method.with_caution = hpa_with_caution;
  return method;
}

}  // namespace edgewise
