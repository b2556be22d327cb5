#include "cli/flags/live_flags.h"

#include <unistd.h>

#include "cli/flags/flag_value.h"
#include "live/runtime/status_store.h"
#include "model/names.h"

namespace edgewise {

void LiveFlags::add_access_to(std::vector<Flag>& flags) {
  flags.insert(
      flags.end(),
      {{"--kubeconfig", &kubeconfig, "Default: as kubectl, or the pod's own account", "FILE"},
       {"--context", &context, "Of the kubeconfig", "NAME"},
       {"--namespace", &lease_namespace, "Of the controller's Lease and state", "NAME"}});
}

void LiveFlags::add_to(std::vector<Flag>& flags) {
  add_access_to(flags);
  flags.push_back(
      {"--lease", &lease, "After which another copy takes over (default 15s)", "DURATION"});
}

void LiveFlags::add_hook_to(std::vector<Flag>& flags) {
  flags.insert(flags.end(),
               {{"--power-hook", &power_hook, "Called as PROGRAM start|stop NODE", "PROGRAM"},
                {"--hook-timeout", &hook_timeout, "Default 2m", "DURATION"}});
}

void LiveFlags::add_timeout_to(std::vector<Flag>& flags) {
  flags.push_back(
      {"--timeout", &timeout,
       "To wait for a rollout's next pod (default: its progress deadline), or for a server",
       "DURATION"});
}

LiveOptions LiveFlags::options() const {
  LiveOptions options;
  options.lease_namespace = flag_value(
      "--namespace", lease_namespace.value_or(own_namespace().value_or(options.lease_namespace)),
      parse_namespace);
  read_time_limit("--hook-timeout", hook_timeout, options.hook_timeout_s);
  read_time_limit("--lease", lease, options.lease_s);
  if (timeout) {
    read_time_limit("--timeout", timeout, options.boot_timeout_s);
    options.rollout_timeout_s = options.boot_timeout_s;
  }
  if (!power_hook.empty()) {
    // It is never looked for on the PATH.
    options.power_hook = std::filesystem::absolute(power_hook);
    if (::access(options.power_hook.c_str(), X_OK) != 0 ||
        std::filesystem::is_directory(options.power_hook)) {
      throw InputError(fmt::format(
          "--power-hook: '{}': no program is there; give its path, and make it executable",
          power_hook));
    }
  }
  return options;
}

void LiveFlags::join_deployed_copy(const ClusterAccess& access, LiveOptions& options) const {
  constexpr const char* usual_namespace = "edgewise";
  if (lease_namespace || own_namespace()) {
    return;
  }
  Kubernetes kubernetes(access);
  if (kubernetes.send({.url = leases_in(usual_namespace) + '/' + lease_name}).status == 200) {
    options.lease_namespace = usual_namespace;
    return;
  }
  const std::vector<PublishedStatus> statuses = statuses_in_cluster(kubernetes);
  if (const auto deployed = std::ranges::find_if(statuses, &PublishedStatus::is_deployed);
      deployed != statuses.end()) {
    options.lease_namespace = deployed->kubernetes_namespace;
  }
}

void print_progress(const std::string& line) {
  fmt::print(stderr, "{}\n", line);
}

void read_time_limit(std::string_view flag, const std::optional<std::string>& text,
                     Seconds& value_s) {
  if (!text) {
    return;
  }
  value_s = flag_value(flag, *text, [](std::string_view duration) {
    const Seconds length_s = parse_duration(duration);
    if (length_s < 1 || length_s > day_s) {
      throw ValueError("out of range; write a value from 1s to 1d");
    }
    return length_s;
  });
}

}  // namespace edgewise
