#pragma once

#include <map>

#include "planner/replay/control_loop.h"
#include "world/world.h"

namespace edgewise {

// A replay that keeps checkpoints. Trials that differ from it only later on start from those, and
// so meet the very pods, servers and requests that it had then.
class CheckpointedReplay {
 public:
  // Runs the whole window. `history` must outlive it.
  CheckpointedReplay(const Site& site, const History& history, const Window& window, Policy policy,
                     const WorldOptions& options);

  const Recording& recording() const { return recording_; }
  // Up to `end`, the end of a minute or of the window. The recording is whole from a minute before
  // the failure, but has no server events from earlier, nor the pods that were gone by then.
  Recording with_failure(const ServerFailure& failure, Seconds end);

 private:
  struct Checkpoint {
    World::Checkpoint world;
    ControlLoop::Position control;
  };

  Recording run();
  void keep_checkpoint_at(Seconds time, ControlLoop& loop);

  Policy policy_;
  Site site_;
  Window window_;
  World world_;
  std::map<Seconds, Checkpoint> checkpoints_;  // each is after the last step before its time
  Recording recording_;
};

}  // namespace edgewise
