#include "live/act/power_hooks.h"

#include <fmt/format.h>

#include <boost/algorithm/string/trim.hpp>

#include "io/subprocess.h"

namespace edgewise {

HookObservation call_power_hook(const LiveOptions& options, Hook call, const std::string& node) {
  using enum HookObservation::Result;
  const char* action = call == Hook::stop ? "stop" : "start";
  try {
    const std::string output =
        boost::trim_copy(output_of({options.power_hook, action, node}, {}, options.hook_timeout_s));
    const std::string last_line = output.substr(output.rfind('\n') + 1);
    if (last_line == "was on") {
      return {call, was_on};
    }
    return {call, last_line == "was off" ? was_off : done};
  } catch (const std::runtime_error& error) {
    return {call, failed, fmt::format("the hook's `{}` failed: {}", action, error.what())};
  }
}

void PowerHooks::call(Hook call, const std::string& node) {
  calls_[node] = {call, std::async(std::launch::async, call_power_hook, *options_, call, node)};
}

HookObservation PowerHooks::last_call(const std::string& node) const {
  const auto found = calls_.find(node);
  if (found == calls_.end()) {
    return {};
  }
  const auto& [call, outcome] = found->second;
  return outcome.wait_for(std::chrono::seconds(0)) == std::future_status::ready
             ? outcome.get()
             : HookObservation{call, HookObservation::Result::running};
}

void PowerHooks::forget_ended() {
  std::erase_if(calls_, [&](const auto& entry) {
    return last_call(entry.first).result != HookObservation::Result::running;
  });
}

}  // namespace edgewise
