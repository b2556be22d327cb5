#pragma once

#include "cli/command.h"
#include "cluster/kubernetes/kubeconfig.h"
#include "live/runtime/options.h"

namespace edgewise {

// The flags that `apply`, `run` and `restore` share.
struct LiveFlags {
  std::optional<std::string> kubeconfig;
  std::string context;
  std::optional<std::string> lease_namespace;
  std::string power_hook;
  std::optional<std::string> hook_timeout;
  std::optional<std::string> lease;
  std::optional<std::string> timeout;

  void add_access_to(std::vector<Flag>& flags);  // for a command that takes no Lease
  void add_to(std::vector<Flag>& flags);
  void add_hook_to(std::vector<Flag>& flags);
  void add_timeout_to(std::vector<Flag>& flags);
  ClusterAccess access() const { return find_cluster(kubeconfig, context); }
  LiveOptions options() const;
  // Outside a pod and with no --namespace, it shares the Lease of a copy that the chart has put in
  // the cluster, so that the two never act at once.
  void join_deployed_copy(const ClusterAccess& access, LiveOptions& options) const;
};

void print_progress(const std::string& line);

// Leaves `value_s` as it is if the flag was not given.
void read_time_limit(std::string_view flag, const std::optional<std::string>& text,
                     Seconds& value_s);

}  // namespace edgewise
