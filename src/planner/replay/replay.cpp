#include "planner/replay/replay.h"

#include "planner/replay/control_loop.h"
#include "world/single_tenant_world.h"

namespace edgewise {

Recording replay(const Site& site, const History& history, const Window& window,
                 const Policy& policy, const WorldOptions& options, const Watcher& watcher) {
  const Site planned = with_cpu_requests(site, policy);
  World world(planned, history, window, options);
  ControlLoop(planned, policy, window)
      .run_until(world, window.end,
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
  if (!ControlLoop(planned, policy, window).run_until(world, window.end, go_on)) {
    return std::nullopt;
  }
  return std::move(world).finish();
}

Recording replay_alone(const Site& site, const History& history, const Window& window,
                       const Policy& policy, const SteadyLoad& steady, std::uint64_t seed) {
  SingleTenantWorld world(site, history, window, steady, seed);
  // Once Kubernetes has the settings of such a scaler, the controller has nothing to add.
  const bool has_more_to_say = needs_controller(policy);
  ControlLoop(site, policy, window)
      .run_until(world, window.end,
                 [&](const Observation& /*seen*/, const Decision& /*decided*/, Seconds now) {
                   return has_more_to_say || now == window.warm_up;
                 });
  return std::move(world).finish();
}

}  // namespace edgewise
