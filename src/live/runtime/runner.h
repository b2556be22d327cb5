#pragma once

#include <atomic>
#include <filesystem>

#include "cluster/kubernetes/kubeconfig.h"
#include "live/runtime/options.h"
#include "outputs/plan/plan_file.h"
#include "readers/site/prometheus_fields.h"

namespace edgewise {

struct RunSettings {
  std::filesystem::path plan;
  LiveOptions options;
  ClusterAccess access;
  PrometheusSettings prometheus;  // with no URL, the plan's is taken
  std::optional<std::string> listen;
  std::optional<std::filesystem::path> record;
  bool follows_renewals = false;
  bool publishes_status = false;  // a copy that acts always does
  std::string owner;              // the ConfigMap with which the status is deleted
  bool logs_for_people = false;
};

// Steps the controller once a metrics interval until `stop` is set. After the start, nothing that
// the cluster, Prometheus or the plan's file does makes it give up.
void run_live(const RunSettings& settings, StandalonePlan plan, const std::atomic<bool>& stop);

}  // namespace edgewise
