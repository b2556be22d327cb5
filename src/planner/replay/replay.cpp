#include "planner/replay/replay.h"

#include <cmath>

#include "policy/controller.h"
#include "world/single_tenant_world.h"

namespace edgewise {
namespace {

// `go_on` sees each step before its decision is applied. Returns whether the end was reached.
template <typename GoOn>
bool control(Plant& plant, const Site& site, const Policy& policy, const Window& window,
             GoOn go_on) {
  Controller controller(site, policy, {}, {.shutdown_timeout_s = shutdown_timeout_for(site)});
  const Seconds interval_s = site.metrics.interval_s;
  const Seconds phase = window.warm_up + std::fmod(site.metrics.lag_s, interval_s);
  Seconds now = window.warm_up;
  for (std::int64_t step = 1; now < window.end; ++step) {
    const Observation observation = plant.observe_at(now);
    const Decision& decision = controller.step(observation, now);
    if (!go_on(observation, decision, now)) {
      return false;
    }
    plant.apply(decision);
    now = phase + interval_s * static_cast<double>(step);
  }
  return true;
}

}  // namespace

Recording replay(const Site& site, const History& history, const Window& window,
                 const Policy& policy, const WorldOptions& options, const Watcher& watcher) {
  const Site planned = with_cpu_requests(site, policy);
  World world(planned, history, window, options);
  control(world, planned, policy, window,
          [&](const Observation& observation, const Decision& decision, Seconds now) {
            if (watcher) {
              watcher(observation, decision, now);
            }
            return true;
          });
  return std::move(world).finish();
}

std::optional<Recording> replay_unless_lost(const Site& site, const History& history,
                                            const Window& window, const Policy& policy,
                                            const WorldOptions& options, const Referee& has_lost) {
  const Site planned = with_cpu_requests(site, policy);
  World world(planned, history, window, options);
  Seconds next_look = window.start + hour_s;
  const auto go_on = [&](const Observation& /*seen*/, const Decision& /*decided*/, Seconds now) {
    if (now < next_look) {
      return true;
    }
    next_look += hour_s;
    return !has_lost(world.recording(), world.recording().minute_at(now));
  };
  if (!control(world, planned, policy, window, go_on)) {
    return std::nullopt;
  }
  return std::move(world).finish();
}

Recording replay_alone(const Site& site, const History& history, const Window& window,
                       const Policy& policy, const SteadyLoad& steady, std::uint64_t seed) {
  SingleTenantWorld world(site, history, window, steady, seed);
  // Once Kubernetes has the settings of such a scaler, the controller has nothing to add.
  const bool has_more_to_say = needs_controller(policy);
  control(world, site, policy, window,
          [&](const Observation& /*seen*/, const Decision& /*decided*/, Seconds now) {
            return has_more_to_say || now == window.warm_up;
          });
  return std::move(world).finish();
}

}  // namespace edgewise
