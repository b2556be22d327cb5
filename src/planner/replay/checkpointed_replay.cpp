#include "planner/replay/checkpointed_replay.h"

namespace edgewise {

CheckpointedReplay::CheckpointedReplay(const Site& site, const History& history,
                                       const Window& window, Policy policy,
                                       const WorldOptions& options)
    : policy_(std::move(policy)),
      site_(with_cpu_requests(site, policy_)),
      window_(window),
      world_(site_, history, window, options),
      recording_(run()) {}

void CheckpointedReplay::keep_checkpoint_at(Seconds time, ControlLoop& loop) {
  if (!checkpoints_.contains(time)) {
    loop.run_until(world_, time);
    checkpoints_.emplace(time, Checkpoint{world_.checkpoint(), loop.position()});
  }
}

Recording CheckpointedReplay::run() {
  // A fixed number, so that their memory does not grow with the window.
  constexpr int count = 24;
  ControlLoop loop(site_, policy_, window_);
  for (int at = 0; at < count; ++at) {
    keep_checkpoint_at(window_.warm_up + (window_.end - window_.warm_up) * at / count, loop);
  }
  loop.run_until(world_, window_.end);
  return world_.finish_at(window_.end);
}

Recording CheckpointedReplay::with_failure(const ServerFailure& failure, Seconds end) {
  const Seconds from = std::max(window_.warm_up, failure.time - minute_s);
  const Checkpoint& latest = std::prev(checkpoints_.upper_bound(from))->second;
  world_.go_back_to(latest.world);
  ControlLoop loop(site_, policy_, window_, latest.control);
  keep_checkpoint_at(from, loop);  // for the trials of the other servers
  world_.schedule(failure);
  // The last requests would be faster if none came after them.
  const Seconds later = std::min(end + minute_s, window_.end);
  loop.run_until(world_, later);
  return world_.finish_at(later).until(end);
}

}  // namespace edgewise
