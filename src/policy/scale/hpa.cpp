// `hpa`: the tenant's HPA as it is today.
#include "policy/scale/hpa.h"

#include <cmath>

#include "model/scheduling/capacity.h"
#include "model/scheduling/site_fit.h"

#include <algorithm>
#include <utility>

namespace edgewise {
namespace {

class HpaScaler : public Scaler {
 public:
  HpaScaler(const Tenant& tenant, const Json& settings, const Json& /*state*/)
      : spec_(hpa_from_settings(tenant, settings)) {}

  Advice step(const TenantObservation& /*observation*/, Seconds /*now*/) override {
    return {std::exchange(is_given_, true) ? Order(Hold{}) : Order(spec_), "the HPA decides"};
  }

 private:
  HpaSpec spec_;
  bool is_given_ = false;
};

// A pod without a tight limit may have a whole server while it is tuned alone. Among busy
// neighbours it would never reach a target set that high, so it counts on a quarter of one.
double dependable_cores(const Site& site, const Tenant& tenant) {
  double quarter_server = never;
  for (const Server& server : site.servers) {
    if (may_run_on(tenant, server)) {
      quarter_server = std::min(quarter_server, to_cores(server.capacity.cpu) / 4);
    }
  }
  return std::max(to_cores(tenant.pod.cpu_request), quarter_server);
}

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

double highest_target_cores(const Site& site, const Tenant& tenant, double load) {
  // An overloaded pod must read clearly above the target, or the HPA's tolerance hides it.
  constexpr double highest_noticed_load = 0.85;
  const double saturated_cores = saturated_rate(site, tenant) * tenant.service.cpu_per_request_s /
                                 dependable_speed(site, tenant);
  return to_cores(tenant.service.idle_cpu) +
         std::min(saturated_cores * load,
                  std::min(saturated_cores, dependable_cores(site, tenant)) * highest_noticed_load);
}

HpaSpec hpa_behind_a_count(const Site& site, const Tenant& tenant) {
  const double percent =
      100 * highest_target_cores(site, tenant, 1) / to_cores(tenant.pod.nominal_cpu());
  HpaSpec spec{.behavior = HpaBehavior()};
  spec.metrics.front().target =
      std::llround(std::clamp<double>(percent, 1, highest_target_percent));
  spec.behavior->down.window_s = 0;
  return spec;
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
  return {"hpa", hpa_settings(hpa.target_percent, tenant.current_min_replicas(), hpa.behavior)};
}

ScalingMethod scaling_by_hpa(std::string_view name, std::string_view meaning,
                             decltype(ScalingMethod::fit) fit) {
  return {.name = name,
          .meaning = meaning,
          .fit = fit,
          .start = start_new<HpaScaler>,
          .as_hpa = hpa_from_settings,
          .with_request = hpa_with_request,
          .needs_controller = false};
}

ScalingMethod hpa_scaling() {
  return scaling_by_hpa("hpa", "an HPA with today's settings",
                        [](const TenantPast& past, const ScalingGoal& /*goal*/) {
                          Json settings = current_hpa_choice(past.tenant()).settings;
                          settings["min_replicas"] = past.tenant().fewest_replicas();
                          return settings;
                        });
}

}  // namespace edgewise
