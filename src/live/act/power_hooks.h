#pragma once

#include <future>
#include <map>

#include "live/runtime/options.h"
#include "model/observation.h"

namespace edgewise {

// Waits for the hook to end.
HookObservation call_power_hook(const LiveOptions& options, Hook call, const std::string& node);

// Calls the hook in the background, and keeps each node's last call. The destructor waits for calls
// that are still running.
class PowerHooks {
 public:
  explicit PowerHooks(const LiveOptions& options) : options_(&options) {}

  void call(Hook call, const std::string& node);
  HookObservation last_call(const std::string& node) const;
  void forget_ended();  // for when another copy may make calls of its own

 private:
  struct Call {
    Hook call;
    std::shared_future<HookObservation> outcome;
  };

  const LiveOptions* options_;
  std::map<std::string, Call> calls_;
};

}  // namespace edgewise
