#include "planner/replay.h"

#include <cmath>

#include "policy/controller.h"

namespace edgewise {

Recording replay(const Site& site, const History& history, const Window& window,
                 const Policy& policy, const WorldOptions& options, const Watcher& watcher) {
  const Site planned = with_cpu_requests(site, policy);
  World world(planned, history, window, options);
  Controller controller(planned, policy);

  const auto [interval_s, lag_s] = site.metrics;
  const Seconds phase = window.warm_up + std::fmod(lag_s, interval_s);
  Seconds now = window.warm_up;
  for (std::int64_t step = 1; now < window.end; ++step) {
    const Observation observation = world.observe_at(now);
    const Decision& decision = controller.step(observation, now);
    if (watcher) {
      watcher(observation, decision, now);
    }
    world.apply(decision);
    now = phase + interval_s * static_cast<double>(step);
  }
  return std::move(world).finish();
}

}  // namespace edgewise
