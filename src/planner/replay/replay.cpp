#include "planner/replay/replay.h"

#include <cmath>

#include "policy/controller.h"
#include "world/single_tenant_world.h"

namespace edgewise {
namespace {

void control(Plant& plant, const Site& site, const Policy& policy, const Window& window,
             const Watcher& watcher = {}) {
  Controller controller(site, policy, {}, {.shutdown_timeout_s = shutdown_timeout_for(site)});
  const Seconds interval_s = site.metrics.interval_s;
  const Seconds phase = window.warm_up + std::fmod(site.metrics.lag_s, interval_s);
  Seconds now = window.warm_up;
  for (std::int64_t step = 1; now < window.end; ++step) {
    const Observation observation = plant.observe_at(now);
    const Decision& decision = controller.step(observation, now);
    if (watcher) {
      watcher(observation, decision, now);
    }
    plant.apply(decision);
    now = phase + interval_s * static_cast<double>(step);
  }
}

}  // namespace

Recording replay(const Site& site, const History& history, const Window& window,
                 const Policy& policy, const WorldOptions& options, const Watcher& watcher) {
  const Site planned = with_cpu_requests(site, policy);
  World world(planned, history, window, options);
  control(world, planned, policy, window, watcher);
  return std::move(world).finish();
}

Recording replay_alone(const Site& site, const History& history, const Window& window,
                       const Policy& policy, const SteadyLoad& steady, std::uint64_t seed) {
  SingleTenantWorld world(site, history, window, steady, seed);
  control(world, site, policy, window);
  return std::move(world).finish();
}

}  // namespace edgewise
