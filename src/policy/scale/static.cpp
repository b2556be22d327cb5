// `static`: a fixed number of replicas.
#include "policy/scale/static.h"

#include "model/scheduling/capacity.h"
#include "policy/tuning/bisection.h"

namespace edgewise {
namespace {

class StaticScaler : public Scaler {
 public:
  explicit StaticScaler(int replicas) : replicas_(replicas) {}

  Advice step(const TenantObservation& /*observation*/, Seconds /*now*/) override {
    return {Replicas{replicas_}, "a fixed count"};
  }

 private:
  int replicas_;
};

int static_replicas(const Tenant& tenant, const Json& settings) {
  return std::clamp(integer_at(settings, "replicas", 1, most_replicas), tenant.min_replicas,
                    tenant.max_replicas);
}

Json fit_static(const TenantPast& past, const ScalingGoal& goal) {
  const StaticSize rough = find_static_size(past, goal.budget, Fidelity::fast, 1);
  return static_choice(find_static_size(past, goal.budget, goal.fidelity, rough.replicas).replicas)
      .settings;
}

}  // namespace

Choice static_choice(int replicas) {
  return {"static", {{"replicas", replicas}}};
}

StaticSize find_static_size(const TenantPast& past, double budget, Fidelity fidelity, int guess) {
  const Tenant& tenant = past.tenant();
  const int least = tenant.fewest_replicas();
  const auto most = static_cast<int>(
      std::clamp<std::int64_t>(room_for(past.site(), tenant), least, tenant.max_replicas));
  const auto spent = [&](int replicas) {
    return past.trial(static_choice(replicas), fidelity).spent;
  };
  const auto fewest = [&] {
    const auto passes = [&](int more) { return spent(least + more) <= budget; };
    return least + first_passing(most - least + 1, guess - least, passes);
  };
  int replicas = fewest();
  if (replicas > most) {
    // No count keeps to the budget. Coming close to the best is then enough, as avoiding the last
    // few misses would take the whole site.
    const double best = spent(most);
    budget = best <= 1 ? (best + 1) / 2 : 1.1 * best;
    replicas = fewest();
  }
  return {replicas, budget};
}

ScalingMethod static_scaling() {
  return {.name = "static",
          .meaning = "a fixed number of pods",
          .fit = fit_static,
          .start = [](const Tenant& tenant, const Json& settings,
                      const Json& /*state*/) -> std::unique_ptr<Scaler> {
            return std::make_unique<StaticScaler>(static_replicas(tenant, settings));
          },
          // Equal bounds fix the count without anyone setting spec.replicas.
          .as_hpa =
              [](const Tenant& tenant, const Json& settings) {
                const int replicas = static_replicas(tenant, settings);
                return HpaSpec{.min_replicas = replicas, .max_replicas = replicas};
              },
          .with_request = same_with_any_request,
          .with_caution =
              [](const Tenant& tenant, Json settings, const Caution& caution) {
                settings["replicas"] = caution.raised_minimum(settings["replicas"], tenant);
                return settings;
              },
          .needs_controller = false,
          .holds_a_count = true};
}

}  // namespace edgewise
