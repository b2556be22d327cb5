// `hpa`: the tenant's HPA as it is today.
#include "policy/scale/hpa.h"

#include <algorithm>
#include <utility>

namespace edgewise {
namespace {

class HpaScaler : public Scaler {
 public:
  HpaScaler(HpaSpec spec, bool applied) : spec_(std::move(spec)), applied_(applied) {}

  Advice step(const TenantObservation& /*observation*/, Seconds /*now*/) override {
    if (std::exchange(applied_, true)) {
      return {Hold{}, "the HPA decides"};
    }
    return {spec_, "the plan's HPA settings"};
  }
  Json state() const override { return {{"applied", applied_}}; }

 private:
  HpaSpec spec_;
  bool applied_;
};

}  // namespace

Json hpa_settings(int target_percent, int min_replicas,
                  const std::optional<HpaBehavior>& behavior) {
  Json settings = {{"target_percent", target_percent}, {"min_replicas", min_replicas}};
  if (behavior) {
    settings["behavior"] = behavior_to_json(*behavior);
  }
  return settings;
}

HpaSpec hpa_from_settings(const Tenant& tenant, const Json& settings) {
  const int least = integer_at(settings, "min_replicas", 1, most_replicas);
  HpaSpec spec{.min_replicas = std::clamp(least, tenant.min_replicas, tenant.max_replicas),
               .max_replicas = tenant.max_replicas};
  spec.metrics.front().target = integer_at(settings, "target_percent", 1, highest_target_percent);
  if (settings.contains("behavior")) {
    spec.behavior = behavior_from_json(settings["behavior"]);
  }
  return spec;
}

std::unique_ptr<Scaler> start_hpa(const Tenant& tenant, const Json& settings, const Json& state) {
  const bool applied = !state.is_null() && value_at(state, "applied") == true;
  return std::make_unique<HpaScaler>(hpa_from_settings(tenant, settings), applied);
}

Json hpa_with_request(const Tenant& before, const Json& settings, Millicores request) {
  if (request == before.pod.cpu_request) {
    return settings;
  }
  Json rescaled = settings;
  const Millicores target = settings["target_percent"].get<Millicores>() * before.pod.cpu_request;
  rescaled["target_percent"] = std::clamp<Millicores>(target / request, 1, highest_target_percent);
  return rescaled;
}

Choice current_hpa_choice(const Tenant& tenant) {
  const auto* given = std::get_if<CurrentHpa>(&tenant.current);
  const CurrentHpa hpa = given ? *given : CurrentHpa{};
  return {"hpa", hpa_settings(hpa.target_percent, tenant.min_replicas, hpa.behavior)};
}

ScalingMethod hpa_scaling() {
  return {.name = "hpa",
          .fit =
              [](const TenantPast& past, const ScalingGoal& /*goal*/) {
                Json settings = current_hpa_choice(past.tenant()).settings;
                settings["min_replicas"] = past.tenant().fewest_replicas();
                return settings;
              },
          .start = start_hpa,
          .as_hpa = hpa_from_settings,
          .with_request = hpa_with_request,
          .needs_controller = false};
}

}  // namespace edgewise
